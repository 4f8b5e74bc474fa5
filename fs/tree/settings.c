#include "fs/tree/settings.h"

#include "fs/tree/kinds.h"
#include "fs/tree/pump.h"

#include <fcntl.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const stack_names[] = {
	[STACK_NONE] = "", [STACK_KERNEL] = "kernel", [STACK_USER] = "user", [STACK_BOTH] = "both"};

/* For a setting that is one value, so that a later write through the same file replaces it. */
static char *last_line(const char *text)
{
	g_autofree char *trimmed = g_strchomp(g_strdup(text));
	const char *newline = strrchr(trimmed, '\n');

	return g_strchug(g_strdup(newline ? newline : trimmed));
}

/* Without blank lines, and without space around the others. */
static char *tidy(const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	GString *tidied = g_string_new(NULL);

	for (char **line = lines; *line; line++)
		if (*g_strstrip(*line))
			g_string_append_printf(tidied, "%s%s", tidied->len ? "\n" : "", *line);
	return g_string_free(tidied, FALSE);
}

static const char *current_by(const struct probe *probe)
{
	return probe->stream.top ? top_names(probe->stream.top) : "";
}

static bool still_fits(const struct probe *probe, const struct plan *plan, GError **error)
{
	owned(filter) filter = NULL;
	owned(top) top = NULL;
	g_autoptr(GError) problem = NULL;
	bool filter_fits = filter_parse(probe->settings.filter, plan, &filter, &problem);

	if (filter_fits && top_parse(current_by(probe), plan, &top, &problem))
		return true;
	return refuse(error, EINVAL, "these args do not suit %s, so clear that first: %s",
		      filter_fits ? "by" : "filter", problem->message);
}

static bool set_args(struct probe *probe, const char *text, GError **error)
{
	struct settings settings = probe->settings;
	owned(plan) plan = target_plan(probe->target, probe->function, &probe->point, text, error);

	settings.plan = plan;
	return plan && still_fits(probe, plan, error) && probe_apply(probe, &settings, error);
}

static bool set_filter(struct probe *probe, const char *text, GError **error)
{
	struct settings settings = probe->settings;
	g_autofree char *tidied = tidy(text);
	owned(filter) filter = NULL;

	/* Checked as typed, so that a mistake's position is the one that the user sees. */
	settings.filter = tidied;
	return filter_parse(text, settings.plan, &filter, error) &&
	       probe_apply(probe, &settings, error);
}

static bool set_scope(struct probe *probe, const char *text, GError **error)
{
	struct settings settings = probe->settings;
	g_autofree char *line = last_line(text);
	owned(scope) scope = NULL;

	if (!scope_parse(line, &scope, error))
		return false;
	settings.scope = scope;
	return probe_apply(probe, &settings, error);
}

static bool set_stack(struct probe *probe, const char *text, GError **error)
{
	struct settings settings = probe->settings;
	g_autofree char *word = last_line(text);

	for (settings.stack = STACK_NONE; settings.stack <= STACK_BOTH; settings.stack++) {
		if (g_ascii_strcasecmp(word, stack_names[settings.stack]) != 0)
			continue;
		if (settings.stack == STACK_KERNEL && settings.plan->kind == PLAN_PROGRAM)
			return refuse(error, EOPNOTSUPP,
				      "a probe in a program has no kernel stack; write user");
		return probe_apply(probe, &settings, error);
	}
	return refuse(error, EINVAL,
		      "\"%s\" is no kind of stack; write kernel, user, both or a blank line", word);
}

static bool set_enable(struct probe *probe, const char *text, GError **error)
{
	g_autofree char *word = last_line(text);

	if (*word && strcmp(word, "0") != 0 && strcmp(word, "1") != 0)
		return refuse(error, EINVAL, "\"%s\" is neither on nor off; write 1 or 0", word);
	return probe_enable(probe, *word != '0', error);
}

static bool set_by(struct probe *probe, const char *text, GError **error)
{
	struct top *top;

	if (!top_parse(text, probe->settings.plan, &top, error))
		return false;

	HOLD(probe->tree);
	pump_catch_up(probe->tree->pump, probe);
	g_clear_pointer(&probe->stream.top, top_free);
	probe->stream.top = top;
	pump_announce(probe->tree->pump, probe);
	return true;
}

static bool (*const setters[])(struct probe *probe, const char *text, GError **error) = {
	[SETTING_ARGS] = set_args,   [SETTING_FILTER] = set_filter, [SETTING_SCOPE] = set_scope,
	[SETTING_STACK] = set_stack, [SETTING_ENABLE] = set_enable, [SETTING_BY] = set_by,
};

static bool apply(struct draft *draft, const char *bytes, size_t size, GError **error)
{
	struct probe *probe = draft->probe;
	g_autoptr(GMutexLocker) changing = g_mutex_locker_new(&probe->changing);
	GString *written = draft->text;
	size_t before = written->len;

	if (before + size > probe->tree->limits.setting)
		return refuse(
			error, E2BIG,
			"a setting is at most %zu bytes; shorten it, or mount with a larger -o "
			"max_setting=",
			probe->tree->limits.setting);
	if (memchr(bytes, '\0', size))
		return refuse(error, EINVAL, "this holds a NUL byte; write plain text, not UTF-16");
	if (!probe->stream.source)
		return refuse(error, ENOENT,
			      "this probe has been removed, or its file rewritten; make it again");

	const char *text = g_string_append_len(written, bytes, (gssize)size)->str;
	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	if (setters[draft->setting](probe, text, error))
		return true;
	g_string_truncate(written, before);
	return false;
}

bool draft_write(struct draft *draft, const char *bytes, size_t size, GError **error)
{
	/* When a line fails, `echo` drops the rest of its text but still sends the last newline. */
	if (draft->was_refused && size == 1 && *bytes == '\n')
		return true;
	draft->was_refused = !apply(draft, bytes, size, error);
	return !draft->was_refused;
}

/* As a line; empty for none. */
static GString *setting_read(struct probe *probe, enum setting setting)
{
	HOLD(probe->tree);
	const struct settings *settings = &probe->settings;
	const char *const values[] = {
		[SETTING_ARGS] = settings->plan->args,
		[SETTING_FILTER] = settings->filter,
		[SETTING_SCOPE] = settings->scope ? settings->scope->text : "",
		[SETTING_STACK] = stack_names[settings->stack],
		[SETTING_ENABLE] = probe->is_enabled ? "1" : "0",
		[SETTING_BY] = current_by(probe),
	};
	GString *line = g_string_new(values[setting]);

	return line->len ? g_string_append_c(line, '\n') : line;
}

struct draft *draft_new(struct probe *probe, enum setting setting, int open_flags)
{
	struct draft *draft = g_new0(struct draft, 1);

	draft->probe = probe;
	draft->setting = setting;
	draft->text = open_flags & O_APPEND ? setting_read(probe, setting) : g_string_new(NULL);
	return draft;
}

void draft_free(struct draft *draft)
{
	g_string_free(draft->text, TRUE);
	g_free(draft);
}

struct setting_file {
	struct handle handle;
	GString *shown;
	struct draft *draft;
};

static void file_read(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
		      G_GNUC_UNUSED int flags)
{
	reply_from_text(request, ((struct setting_file *)handle)->shown, size, offset);
}

static bool file_write(struct handle *handle, const char *bytes, size_t size, GError **error)
{
	return draft_write(((struct setting_file *)handle)->draft, bytes, size, error);
}

static void file_free(struct handle *handle)
{
	g_string_free(((struct setting_file *)handle)->shown, TRUE);
	draft_free(((struct setting_file *)handle)->draft);
	g_free(handle);
}

static const struct handle_kind setting_handle = {
	.read = file_read, .write = file_write, .free = file_free};

static struct handle *setting_open(struct node *node, int flags, G_GNUC_UNUSED GError **error)
{
	struct setting_file *file = g_new(struct setting_file, 1);

	file->shown = setting_read(node->parent->probe, node->variant);
	file->draft = draft_new(node->parent->probe, node->variant, flags);
	handle_init(&file->handle, &setting_handle, node);
	return &file->handle;
}

const struct node_kind setting_kind = {
	.mode = WRITABLE_MODE, .open = setting_open, .remove = remove_nothing};

#include "fs/probe/settings.h"

#include "fs/probe/change.h"
#include "fs/probe/plans/revise.h"
#include "fs/probe/plans/since.h"
#include "fs/probe/state/file_watcher.h"
#include "fs/probe/summaries.h"
#include "fs/system/work.h"
#include "resolver/plan/follow.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const stack_names[] = {
	[STACK_NONE] = "", [STACK_KERNEL] = "kernel", [STACK_USER] = "user", [STACK_BOTH] = "both"};

static const char *const state_names[] = {
	[PROBE_OFF] = "0", [PROBE_ON] = "1", [PROBE_SUMMARY] = "summary"};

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

static struct own_point own_point_of(const struct probe *probe)
{
	return (struct own_point){probe->target, probe->function, &probe->point,
				  probe->set->limits.sites};
}

#define DRAFT(probe)                                                                               \
	__attribute__((cleanup(settings_clear))) struct settings draft =                           \
		settings_copy(&(probe)->settings);                                                 \
	struct own_point own = own_point_of(probe)

static bool revise(struct probe *probe, enum setting setting, const char *text, GError **error)
{
	DRAFT(probe);

	return settings_revise(&draft, &own, setting, text, error) &&
	       probe_apply(probe, &draft, setting, error);
}

static bool set_args(struct probe *probe, const char *text, GError **error)
{
	return revise(probe, SETTING_ARGS, text, error);
}

static bool set_match(struct probe *probe, const char *text, GError **error)
{
	return revise(probe, SETTING_MATCH, text, error);
}

static bool set_follow(struct probe *probe, const char *text, GError **error)
{
	DRAFT(probe);
	owned(follow_words) follow = follow_parse(text, error);

	if (!follow)
		return false;
	g_free(draft.follow);
	draft.follow = g_strdup(follow->shown->str);
	return settings_revise(&draft, &own, SETTING_FOLLOW, text, error) &&
	       probe_apply(probe, &draft, SETTING_FOLLOW, error);
}

static bool set_by(struct probe *probe, const char *text, GError **error)
{
	return revise(probe, SETTING_BY, text, error);
}

static bool set_value(struct probe *probe, const char *text, GError **error)
{
	g_autofree char *line = last_line(text);

	return revise(probe, SETTING_VALUE, line, error);
}

static bool set_filter(struct probe *probe, const char *text, GError **error)
{
	DRAFT(probe);
	g_autofree char *tidied = tidy(text);
	g_autoptr(GError) problem = NULL;

	/* Checked as typed, so that a mistake's position is the one that the user sees. */
	if (settings_revise(&draft, &own, SETTING_FILTER, text, &problem)) {
		g_free(draft.filter);
		draft.filter = g_steal_pointer(&tidied);
		return probe_apply(probe, &draft, SETTING_FILTER, error);
	}

	bool is_unfinished = g_str_has_suffix(tidied, "&&") || g_str_has_suffix(tidied, "||");
	return refuse(error, problem->code, "%s%s", problem->message,
		      is_unfinished ? " (a shell writes a line at a time: begin the next line with "
				      "the operator, or pipe the text through cat)"
				    : "");
}

/* `start` may be NULL. */
static bool use_start(struct probe *probe, struct span_start *start, const char *path,
		      GError **error)
{
	DRAFT(probe);

	g_clear_pointer(&draft.start, span_start_unref);
	draft.start = start ? span_start_ref(start) : NULL;

	bool fits = settings_revise(&draft, &own, SETTING_SINCE, path, error);
	if (start && !since_watch(probe->set, start, fits ? draft.plan->start : NULL, error))
		return false;
	if (!fits || probe_apply(probe, &draft, SETTING_SINCE, error))
		return fits;
	return start && lease_is_broken(start->lease) && since_refuse_rewritten(error);
}

static bool set_since(struct probe *probe, const char *text, GError **error)
{
	g_autofree char *path = last_line(text);
	owned(span_start) former =
		probe->settings.start ? span_start_ref(probe->settings.start) : NULL;

	if (*path && point_is_of_calls(probe->point.kind))
		return refuse(
			error, EOPNOTSUPP,
			"a call has its own beginning; end the span at entry, return, line/N or "
			"offset/N");

	owned(span_start) start = *path ? since_open(probe->set, path, &probe->point, error) : NULL;
	bool is_set = (start || !*path) && use_start(probe, start, path, error);
	since_close(probe->set, is_set ? former : start);

	/* The chores thread may have looked at the probe before this lease was its own. */
	if (is_set && probe_breach(probe))
		file_watcher_repeat_yield(probe->set->watcher);
	return is_set;
}

static bool set_scope(struct probe *probe, const char *text, GError **error)
{
	struct settings settings = probe->settings;
	g_autofree char *line = last_line(text);
	owned(scope) scope = NULL;

	if (!scope_parse(line, &scope, error))
		return false;
	settings.scope = scope;
	return probe_apply(probe, &settings, SETTING_SCOPE, error);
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
		return probe_apply(probe, &settings, SETTING_STACK, error);
	}
	return refuse(error, EINVAL,
		      "\"%s\" is no kind of stack; write kernel, user, both or a blank line", word);
}

static bool set_enable(struct probe *probe, const char *text, GError **error)
{
	g_autofree char *word = last_line(text);

	for (enum probe_state state = PROBE_OFF; state <= PROBE_SUMMARY; state++)
		if (g_ascii_strcasecmp(*word ? word : "1", state_names[state]) == 0)
			return probe_enable(probe, state, error);
	return refuse(error, EINVAL,
		      "\"%s\" is neither on nor off; write 1 or 0, or summary to count without "
		      "recording events",
		      word);
}

static bool set_top(struct probe *probe, const char *text, GError **error)
{
	g_autofree char *line = last_line(text);

	if (*line)
		return refuse(
			error, EINVAL,
			"only counts go into top; to choose them, write to by or value, and to "
			"start them again, use : > top");
	summaries_restart(probe);
	return true;
}

static bool (*const setters[SETTINGS])(struct probe *probe, const char *text, GError **error) = {
	[SETTING_ARGS] = set_args,     [SETTING_FILTER] = set_filter, [SETTING_SCOPE] = set_scope,
	[SETTING_STACK] = set_stack,   [SETTING_ENABLE] = set_enable, [SETTING_BY] = set_by,
	[SETTING_VALUE] = set_value,   [SETTING_SINCE] = set_since,   [SETTING_MATCH] = set_match,
	[SETTING_FOLLOW] = set_follow, [SETTING_TOP] = set_top,
};

bool setting_set(struct probe *probe, enum setting setting, const char *text, GError **error)
{
	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	return work_may_go_on(error) && probe_check_alive(probe, error) &&
	       setters[setting](probe, text, error);
}

bool setting_is_one_line(enum setting setting)
{
	return setting == SETTING_SCOPE || setting == SETTING_STACK || setting == SETTING_ENABLE ||
	       setting == SETTING_VALUE || setting == SETTING_SINCE;
}

void setting_show(struct probe *probe, enum setting setting, GString *text)
{
	HOLD(probe);
	const struct settings *settings = &probe->settings;
	g_autofree char *by = settings_by(settings);
	const char *const values[] = {
		[SETTING_ARGS] = settings->plan->args,
		[SETTING_FILTER] = settings->filter,
		[SETTING_SCOPE] = settings->scope ? settings->scope->text : "",
		[SETTING_STACK] = stack_names[settings->stack],
		[SETTING_ENABLE] = state_names[probe_state(probe)],
		[SETTING_BY] = by,
		[SETTING_VALUE] = settings_value(settings),
		[SETTING_SINCE] = settings->start ? settings->start->found.path : "",
		[SETTING_MATCH] = settings->match,
		[SETTING_FOLLOW] = settings->follow,
		[SETTING_TOP] = "",
	};

	if (*values[setting])
		g_string_append_printf(text, "%s\n", values[setting]);
}

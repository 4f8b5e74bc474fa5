#include "fs/probe/settings.h"

#include "fs/filter/filter_parse.h"
#include "fs/probe/change.h"
#include "fs/probe/state/announce.h"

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

static char *current_by(const struct probe *probe)
{
	return g_strjoinv(" ", probe->settings.aggregation->key_names);
}

static const char *current_value(const struct probe *probe)
{
	const struct aggregation *aggregation = probe->settings.aggregation;

	return aggregation->is_summed ? aggregation->value_name : "";
}

/* The aggregation for that plan; NULL if a setting names a field that it lacks. */
static struct aggregation *refit(const struct probe *probe, const struct plan *plan, GError **error)
{
	owned(filter) filter = NULL;
	g_autofree char *by = current_by(probe);
	g_autoptr(GError) problem = NULL;
	bool filter_fits = filter_parse(probe->settings.filter, plan, &filter, &problem);
	owned(aggregation) keys = filter_fits ? aggregation_parse(by, "", plan, &problem) : NULL;
	struct aggregation *aggregation =
		keys ? aggregation_parse(by, current_value(probe), plan, &problem) : NULL;

	if (!aggregation)
		refuse(error, EINVAL, "these args do not suit %s, so clear that first: %s",
		       keys	     ? "value"
		       : filter_fits ? "by"
				     : "filter",
		       problem->message);
	return aggregation;
}

static bool set_args(struct probe *probe, const char *text, GError **error)
{
	struct settings settings = probe->settings;
	owned(plan) plan = target_plan(probe->target, probe->function, &probe->point,
				       &(struct wanted_fields){.args = text}, error);
	owned(aggregation) aggregation = plan ? refit(probe, plan, error) : NULL;

	settings.plan = plan;
	settings.aggregation = aggregation;
	return aggregation && probe_apply(probe, &settings, SETTING_ARGS, error);
}

static bool set_filter(struct probe *probe, const char *text, GError **error)
{
	struct settings settings = probe->settings;
	g_autofree char *tidied = tidy(text);
	owned(filter) filter = NULL;
	g_autoptr(GError) problem = NULL;

	/* Checked as typed, so that a mistake's position is the one that the user sees. */
	settings.filter = tidied;
	if (filter_parse(text, settings.plan, &filter, &problem))
		return probe_apply(probe, &settings, SETTING_FILTER, error);

	bool is_unfinished = g_str_has_suffix(tidied, "&&") || g_str_has_suffix(tidied, "||");
	return refuse(error, problem->code, "%s%s", problem->message,
		      is_unfinished ? " (a shell writes a line at a time: begin the next line with "
				      "the operator, or pipe the text through cat)"
				    : "");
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

static bool set_by(struct probe *probe, const char *text, GError **error)
{
	struct settings settings = probe->settings;
	owned(aggregation) aggregation =
		aggregation_parse(text, current_value(probe), settings.plan, error);

	settings.aggregation = aggregation;
	return aggregation && probe_apply(probe, &settings, SETTING_BY, error);
}

static bool set_value(struct probe *probe, const char *text, GError **error)
{
	struct settings settings = probe->settings;
	g_autofree char *by = current_by(probe);
	owned(aggregation) aggregation = aggregation_parse(by, text, settings.plan, error);

	settings.aggregation = aggregation;
	return aggregation && probe_apply(probe, &settings, SETTING_VALUE, error);
}

static bool (*const setters[])(struct probe *probe, const char *text, GError **error) = {
	[SETTING_ARGS] = set_args,   [SETTING_FILTER] = set_filter, [SETTING_SCOPE] = set_scope,
	[SETTING_STACK] = set_stack, [SETTING_ENABLE] = set_enable, [SETTING_BY] = set_by,
	[SETTING_VALUE] = set_value,
};

bool setting_set(struct probe *probe, enum setting setting, const char *text, GError **error)
{
	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	return probe_check_alive(probe, error) && setters[setting](probe, text, error);
}

bool setting_is_one_line(enum setting setting)
{
	return setting == SETTING_SCOPE || setting == SETTING_STACK || setting == SETTING_ENABLE;
}

void setting_show(struct probe *probe, enum setting setting, GString *text)
{
	HOLD(probe);
	const struct settings *settings = &probe->settings;
	g_autofree char *by = current_by(probe);
	const char *const values[] = {
		[SETTING_ARGS] = settings->plan->args,
		[SETTING_FILTER] = settings->filter,
		[SETTING_SCOPE] = settings->scope ? settings->scope->text : "",
		[SETTING_STACK] = stack_names[settings->stack],
		[SETTING_ENABLE] = state_names[probe_state(probe)],
		[SETTING_BY] = by,
		[SETTING_VALUE] = current_value(probe),
	};

	if (*values[setting])
		g_string_append_printf(text, "%s\n", values[setting]);
}

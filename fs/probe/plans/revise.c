#include "fs/probe/plans/revise.h"

#include "fs/filter/filter_parse.h"
#include "fs/probe/plans/hidden.h"

#define ARGS_PREFIX "args: "

static const char *const setting_names[SETTINGS] = {
	[SETTING_ARGS] = "args",     [SETTING_FILTER] = "filter", [SETTING_BY] = "by",
	[SETTING_VALUE] = "value",   [SETTING_SINCE] = "since",	  [SETTING_MATCH] = "match",
	[SETTING_FOLLOW] = "follow",
};

struct revision {
	struct settings *settings;
	const struct own_point *own;
	enum setting changed;
	const char
		*texts[SETTINGS]; /* the changed one as typed, so that positions are the user's */
	enum setting culprit;	  /* whose text is being checked */
};

static struct plan *plan_start(const struct span_start *start, const char *args, const char *hidden,
			       GError **error)
{
	return target_plan(start->target, start->found.function, &start->found.point,
			   &(struct wanted_fields){args, hidden, SPAN_START, NULL}, error);
}

/* With the first so many of the hidden words. */
static struct plan *plan_both(const struct revision *revision, const GArray *words, unsigned count,
			      GError **error)
{
	const struct own_point *own = revision->own;
	const struct span_start *start = revision->settings->start;
	g_autofree char *hidden = hidden_join(words, count);
	struct wanted_fields wanted = {revision->texts[SETTING_ARGS], hidden,
				       start ? SPAN_END : SPAN_NONE, revision->settings->follow};
	owned(plan) plan = target_plan(own->target, own->function, own->point, &wanted, error);

	if (plan && start && !(plan->start = plan_start(start, wanted.args, hidden, error)))
		return NULL;
	return g_steal_pointer(&plan);
}

static bool is_start_sound(const struct span_start *start, GError **error)
{
	owned(plan) plan = plan_start(start, NULL, NULL, error);

	if (!plan)
		g_prefix_error(error, "at %s: ", start->found.path);
	return plan;
}

static void blame_word(struct revision *revision, const struct setting_word *word, GError **error)
{
	char *message = (*error)->message;

	if (g_str_has_prefix(message, ARGS_PREFIX)) {
		(*error)->message = g_strdup(message + strlen(ARGS_PREFIX));
		g_free(message);
	}
	revision->culprit = word->setting;
	word_place_refusal(word, error);
}

/* The resolver refuses a plan as a whole. This asks for less, to find the setting at fault. */
static void find_culprit(struct revision *revision, const GArray *words, GError **error)
{
	const struct span_start *start = revision->settings->start;
	unsigned fitting = 0, failing = words->len + 1; /* `args` counts as the first word */
	GError *problem = NULL;

	if (revision->changed == SETTING_SINCE && start && !is_start_sound(start, &problem)) {
		g_clear_error(error);
		*error = problem;
		return;
	}
	while (fitting + 1 < failing) {
		unsigned middle = (fitting + failing) / 2;
		owned(plan) plan = plan_both(revision, words, middle - 1, &problem);

		*(plan ? &fitting : &failing) = middle;
		if (!plan) {
			g_clear_error(error);
			*error = g_steal_pointer(&problem);
		}
	}
	if (fitting)
		blame_word(revision, words_at(words, fitting - 1), error);
	else if (revision->changed == SETTING_SINCE)
		revision->culprit = SETTING_ARGS;
}

static bool check_span(const struct plan *plan, size_t most_sites, GError **error)
{
	unsigned sites = plan->sites->len + plan->start->sites->len;

	if (plan->kind == PLAN_TIMER && plan->start->kind == PLAN_TIMER)
		return refuse(error, EOPNOTSUPP,
			      "two timers are not in step, so the time between them means nothing; "
			      "name a function, a marker or a tracepoint");
	return sites <= most_sites || refuse(error, ENOSPC,
					     "the two points need %u sites together, and the limit "
					     "is %zu; narrow since, or "
					     "mount with a larger -o max_sites=",
					     sites, most_sites);
}

static bool replan(struct revision *revision, const struct match *match, const GArray *words,
		   GError **error)
{
	struct settings *settings = revision->settings;
	owned(plan) plan = plan_both(revision, words, words->len, error);

	if (!plan) {
		/* A parser that has crashed or run out of time would only do so again. */
		if ((*error)->code != EIO && revision->changed != SETTING_FOLLOW)
			find_culprit(revision, words, error);
		return false;
	}
	if (revision->changed == SETTING_ARGS &&
	    !hidden_keep_meaning(words, settings->args, settings->plan, plan, &revision->culprit,
				 error))
		return false;
	if (match && !check_span(plan, revision->own->most_sites, error))
		return false;
	revision->culprit = SETTING_MATCH;
	if (match && !match_apply(match, plan, error))
		return false;
	plan_unref(settings->plan);
	settings->plan = g_steal_pointer(&plan);
	g_free(settings->hidden);
	settings->hidden = hidden_join(words, words->len);
	return true;
}

static void replace_text(char **kept, const char *text)
{
	g_autofree char *former = *kept;

	*kept = g_strdup(text);
}

static bool revise_plan(struct revision *revision, GError **error)
{
	struct settings *settings = revision->settings;
	const char *const *texts = revision->texts;
	enum setting changed = revision->changed;
	owned(match) match = match_parse(texts[SETTING_MATCH], texts[SETTING_ARGS], error);

	if (!match)
		return false;
	if (match->ends->len && !settings->start) {
		revision->culprit = SETTING_MATCH;
		return refuse(error, EINVAL, "match pairs a hit with its start%s",
			      changed == SETTING_MATCH
				      ? ", and there is none; first write the start's path to since"
				      : "");
	}

	const struct match *pairs = settings->start ? match : NULL;
	if (changed == SETTING_ARGS || changed == SETTING_SINCE || changed == SETTING_MATCH ||
	    changed == SETTING_FOLLOW) {
		g_autoptr(GArray) first_words = hidden_words(texts, pairs, NULL);

		if (!replan(revision, pairs, first_words, error))
			return false;
	}

	/* Only the plan tells which words are members of its fields. */
	g_autoptr(GArray) words = hidden_words(texts, pairs, settings->plan);
	g_autofree char *hidden = hidden_join(words, words->len);
	if (strcmp(hidden, settings->hidden) != 0 && !replan(revision, pairs, words, error))
		return false;
	replace_text(&settings->args, texts[SETTING_ARGS]);
	replace_text(&settings->match, match->shown->str);
	return true;
}

static bool check_filter(struct revision *revision, GError **error)
{
	owned(filter) filter = NULL;

	revision->culprit = SETTING_FILTER;
	return filter_parse(revision->texts[SETTING_FILTER], revision->settings->plan, &filter,
			    error);
}

static bool check_names(struct revision *revision, enum setting setting, GError **error)
{
	g_autoptr(GArray) words = words_split(setting, revision->texts[setting]);

	revision->culprit = setting;
	for (unsigned i = 0; i < MIN(words->len, MOST_KEY_FIELDS); i++)
		if (!selector_find(revision->settings->plan, words_at(words, i)->text,
				   &(struct selector){0}, error))
			return word_place_refusal(words_at(words, i), error);
	return true;
}

/* All the names exist, so the mistake is the first word too many, or else the value itself. */
static bool place_aggregation_refusal(const struct revision *revision, GError **error)
{
	enum setting setting = revision->culprit;
	g_autoptr(GArray) words = words_split(setting, revision->texts[setting]);
	unsigned most = setting == SETTING_BY ? MOST_KEY_FIELDS : 1;

	return word_place_refusal(words_at(words, MIN(words->len - 1, most)), error);
}

static bool are_alike(const struct aggregation *a, const struct aggregation *b)
{
	return g_strv_equal((const char *const *)a->key_names, (const char *const *)b->key_names) &&
	       a->is_summed == b->is_summed && g_strcmp0(a->value_name, b->value_name) == 0;
}

/* One that has not changed stays the very same, which spares the kernel a change. */
static bool revise_aggregation(struct revision *revision, bool has_new_plan, GError **error)
{
	struct settings *settings = revision->settings;

	if (!check_names(revision, SETTING_BY, error) ||
	    !check_names(revision, SETTING_VALUE, error))
		return false;
	revision->culprit = revision->changed == SETTING_BY ? SETTING_BY : SETTING_VALUE;

	owned(aggregation) aggregation = aggregation_parse(
		revision->texts[SETTING_BY], revision->texts[SETTING_VALUE], settings->plan, error);
	if (!aggregation)
		return place_aggregation_refusal(revision, error);
	if (has_new_plan || !are_alike(aggregation, settings->aggregation)) {
		aggregation_unref(settings->aggregation);
		settings->aggregation = g_steal_pointer(&aggregation);
	}
	return true;
}

static bool refuse_change(const struct revision *revision, const GError *problem, GError **error)
{
	const char *changed = setting_names[revision->changed];
	const char *text = revision->texts[revision->changed];
	g_autofree char *subject =
		revision->changed == SETTING_ARGS
			? g_strdup("these args do")
			: g_strdup_printf("%s %s does",
					  text[strspn(text, " \t\r\n\v\f")] ? "this" : "an empty",
					  changed);

	if (revision->culprit == revision->changed)
		return refuse(error, problem->code, "%s", problem->message);
	return refuse(error, EINVAL, "%s not suit %s, so clear that first: %s", subject,
		      setting_names[revision->culprit], problem->message);
}

bool settings_revise(struct settings *settings, const struct own_point *own, enum setting changed,
		     const char *text, GError **error)
{
	g_autofree char *by = settings_by(settings);
	g_autofree char *value = g_strdup(settings_value(settings));
	owned(plan) former = plan_ref(settings->plan);
	g_autoptr(GError) problem = NULL;
	struct revision revision = {
		.settings = settings,
		.own = own,
		.changed = changed,
		.culprit = changed,
		.texts = {[SETTING_ARGS] = settings->args,
			  [SETTING_FILTER] = settings->filter,
			  [SETTING_BY] = by,
			  [SETTING_VALUE] = value,
			  [SETTING_MATCH] = settings->match},
	};

	revision.texts[changed] = text;
	return (revise_plan(&revision, &problem) && check_filter(&revision, &problem) &&
		revise_aggregation(&revision, settings->plan != former, &problem)) ||
	       refuse_change(&revision, problem, error);
}

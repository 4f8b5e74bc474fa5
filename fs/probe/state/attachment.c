#include "fs/probe/state/attachment.h"

#include "fs/filter/filter_parse.h"

struct settings settings_default(struct plan *plan, struct scope *scope)
{
	return (struct settings){
		.plan = plan,
		.args = g_strdup(""),
		.hidden = g_strdup(""),
		.match = g_strdup(""),
		.follow = g_strdup(""),
		.filter = g_strdup(""),
		.scope = scope ? scope_ref(scope) : NULL,
		.aggregation = aggregation_parse("", "", plan, NULL),
	};
}

struct settings settings_copy(const struct settings *settings)
{
	return (struct settings){
		.plan = plan_ref(settings->plan),
		.args = g_strdup(settings->args),
		.hidden = g_strdup(settings->hidden),
		.start = settings->start ? span_start_ref(settings->start) : NULL,
		.match = g_strdup(settings->match),
		.follow = g_strdup(settings->follow),
		.filter = g_strdup(settings->filter),
		.scope = settings->scope ? scope_ref(settings->scope) : NULL,
		.stack = settings->stack,
		.aggregation = aggregation_ref(settings->aggregation),
	};
}

void settings_clear(struct settings *settings)
{
	g_clear_pointer(&settings->plan, plan_unref);
	g_clear_pointer(&settings->args, g_free);
	g_clear_pointer(&settings->hidden, g_free);
	g_clear_pointer(&settings->start, span_start_unref);
	g_clear_pointer(&settings->match, g_free);
	g_clear_pointer(&settings->follow, g_free);
	g_clear_pointer(&settings->filter, g_free);
	g_clear_pointer(&settings->scope, scope_unref);
	g_clear_pointer(&settings->aggregation, aggregation_unref);
}

char *settings_by(const struct settings *settings)
{
	return g_strjoinv(" ", settings->aggregation->key_names);
}

const char *settings_value(const struct settings *settings)
{
	return settings->aggregation->is_summed ? settings->aggregation->value_name : "";
}

static enum stack_kind start_stack(const struct settings *settings)
{
	const struct plan *plan = settings->plan->start;

	if (!plan->wants_stack)
		return STACK_NONE;
	return plan->kind == PLAN_PROGRAM ? STACK_USER : settings->stack ?: STACK_BOTH;
}

static struct start_options options_for_start(const struct settings *settings)
{
	if (!settings->plan->start)
		return (struct start_options){0};
	return (struct start_options){
		.scope = span_start_scope(settings->start, settings->scope),
		.stack = start_stack(settings),
		.lease = settings->start->lease,
		.is_earlier = settings->start->is_earlier,
	};
}

static bool has_idle_uprobes(const struct plan *plan)
{
	return plan && plan->kind == PLAN_PROGRAM && plan_has_idle_hits(plan);
}

static void guard_point(struct attachment *attachment, struct capture *capture, struct plan *plan,
			const bool *omitted)
{
	if (!plan || !plan_has_idle_hits(plan))
		return;

	g_autofree unsigned *first_sites = capture_first_sites(capture);
	attachment->guarded[attachment->guarded_count++] = (struct guarded_point){
		capture, breakpoints_new(plan, omitted, first_sites, record_clock())};
}

struct attachment *attachment_open(struct engine *engine, const struct attach_options *options,
				   GError **error)
{
	struct plan *plan = options->settings->plan;
	owned(filter) filter = NULL;

	if (!filter_parse(options->settings->filter, plan, &filter, error))
		return NULL;

	owned(attachment) attachment = g_new0(struct attachment, 1);
	struct event_source *source = &attachment->source;

	/* First, while the probe that measures it still finds room. */
	if (has_idle_uprobes(plan) || has_idle_uprobes(plan->start))
		attachment->uprobe_cost = engine_uprobe_cost(engine);
	source->layout = event_layout_new(plan, options->target, options->point, options->probe);
	if (plan->start)
		event_layout_set_start_target(source->layout, options->settings->start->target);
	source->filter = g_steal_pointer(&filter);
	source->aggregation = aggregation_ref(options->settings->aggregation);

	struct capture_options wanted = {
		.plan = plan,
		.scope = options->settings->scope,
		.stack = options->settings->stack,
		.omitted = options->omitted,
		.start = options_for_start(options->settings),
		.filter = source->filter,
		.layout = source->layout,
		.aggregation = source->aggregation,
		.lease = options->lease,
		.resolver = options->resolver,
		.notify = options->notify,
		.notify_data = options->notify_data,
	};
	source->capture = attachment->capture = capture_open(engine, &wanted, error);
	if (!attachment->capture)
		return NULL;
	guard_point(attachment, attachment->capture, plan, options->omitted);
	guard_point(attachment, capture_of_start(attachment->capture), plan->start, NULL);
	return g_steal_pointer(&attachment);
}

void attachment_free(struct attachment *attachment)
{
	g_clear_pointer(&attachment->capture, capture_close);
	event_source_destroy(&attachment->source);
	for (unsigned i = 0; i < attachment->guarded_count; i++)
		breakpoints_free(attachment->guarded[i].breakpoints);
	g_free(attachment->unseen);
	g_free(attachment);
}

#include "fs/probe/state/attachment.h"

#include "fs/filter/filter_parse.h"

struct settings settings_copy(const struct settings *settings)
{
	return (struct settings){
		.plan = plan_ref(settings->plan),
		.filter = g_strdup(settings->filter),
		.scope = settings->scope ? scope_ref(settings->scope) : NULL,
		.stack = settings->stack,
	};
}

void settings_clear(struct settings *settings)
{
	g_clear_pointer(&settings->plan, plan_unref);
	g_clear_pointer(&settings->filter, g_free);
	g_clear_pointer(&settings->scope, scope_unref);
}

static bool ends_are_filtered(const struct capture *capture, const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (((const struct site *)plan->sites->pdata[i])->role == SITE_CALL_END &&
		    capture_filters_site(capture, i))
			return true;
	return false;
}

struct attachment *attachment_open(struct engine *engine, const struct attach_options *options,
				   GError **error)
{
	struct plan *plan = options->settings->plan;
	owned(filter) filter = NULL;

	if (!filter_parse(options->settings->filter, plan, &filter, error))
		return NULL;

	bool needs_every_hit = calls_need_every_hit(plan);
	bool has_idle_hits = plan_has_idle_hits(plan);
	/* First, while the probe that measures it still finds room. */
	uint64_t hit_cost =
		has_idle_hits && plan->kind == PLAN_PROGRAM ? engine_uprobe_cost(engine) : 0;
	struct capture_options wanted = {
		.plan = plan,
		.filter = needs_every_hit ? NULL : filter,
		.scope = options->settings->scope,
		.stack = options->settings->stack,
		.omitted = options->omitted,
		.may_share = needs_every_hit,
		.lease = options->lease,
		.resolver = options->resolver,
		.notify = options->notify,
		.notify_data = options->notify_data,
	};

	struct capture *capture = capture_open(engine, &wanted, error);
	if (!capture)
		return NULL;

	struct attachment *attachment = g_new0(struct attachment, 1);
	struct event_source *source = &attachment->source;
	source->capture = attachment->capture = capture;
	source->layout = event_layout_new(plan, options->target, options->point, options->probe);
	source->filter = g_steal_pointer(&filter);
	if (has_idle_hits) {
		source->breakpoints =
			breakpoints_new(plan, options->omitted, capture_recorded_as(capture));
		source->breakpoints->hit_cost = hit_cost;
	}
	calls_init(&source->calls, plan, ends_are_filtered(capture, plan));
	return attachment;
}

void attachment_free(struct attachment *attachment)
{
	capture_close(attachment->capture);
	event_source_destroy(&attachment->source);
	g_free(attachment->unseen);
	g_free(attachment);
}

bool attachment_arm(struct attachment *attachment, GError **error)
{
	attachment->source.calls.armed_at = UINT64_MAX;
	if (!capture_arm(attachment->capture, true, error))
		return false;
	attachment->source.calls.armed_at = record_clock();
	if (attachment->source.calls.loops)
		g_usleep(LOOPS_DOUBT_NS / 1000);
	return true;
}

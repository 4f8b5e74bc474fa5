/* The part of engine.h that describes a capture. */
#include "fs/engine/capture_parts.h"

#include "fs/engine/bpf/load.h"
#include "fs/engine/compile/programs.h"
#include "fs/engine/compile/value/compilation.h"
#include "fs/engine/scope/gate.h"
#include "fs/engine/spans/spans.h"
#include "fs/engine/stack/stacks.h"
#include "fs/engine/summary/counts.h"
#include "fs/engine/timer/ticker.h"

#define ADD_LINE(lines, ...) g_ptr_array_add(lines, g_strdup_printf(__VA_ARGS__))

static const char *const role_work[] = {
	[SITE_HIT] = "sends a record",
	[SITE_CALL_BEGIN] = "keeps the call's beginning",
	[SITE_CALL_END] = "pairs the call's end with its beginning, and sends one record",
	[SITE_CALL_WHOLE] = "sends a record of the whole call",
	[SITE_LOOP] = "notes that a loop goes back to the entry",
	[SITE_LOOP_EXIT] = "notes that the loop has been left",
	[SITE_TAIL] = "notes the frame of a call that may end in a tail call",
};

static const char *const filter_work[] = {
	[FILTER_IN_DAEMON] = "none",
	[FILTER_PARTLY_IN_KERNEL] = "part",
	[FILTER_IN_KERNEL] = "all",
};

/* Where a site is in the kernel; NULLs if it is not. */
struct placement {
	const struct kernel_event *event;
	const struct kernel_probe *probe;
};

static struct placement *find_placements(const struct dynamic_events *dynamic_events)
{
	struct placement *placements = g_new0(struct placement, dynamic_events->plan->sites->len);

	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];

		for (unsigned j = 0; j < event->probes->len; j++) {
			const struct kernel_probe *probe = event->probes->pdata[j];

			for (unsigned k = 0; k < probe->sites->len; k++)
				placements[g_array_index(probe->sites, unsigned, k)] =
					(struct placement){event, probe};
		}
	}
	return placements;
}

static const char *work_at(const struct capture *capture, const struct site *site)
{
	if (site->graph && site->role == SITE_CALL_BEGIN)
		return site->graph == GRAPH_ROOT
			       ? "keeps the call's beginning, and sends a record"
			       : "within an outermost call, keeps the beginning and sends a record";
	if (!capture->programs->parts.spans || site->role != SITE_HIT)
		return role_work[site->role];
	return capture->start ? "pairs the span's end with its start, and sends one record"
			      : "keeps the span's start";
}

static void describe_site(const struct capture *capture, unsigned index, struct placement placement,
			  GPtrArray *lines)
{
	const struct site *site = capture->plan->sites->pdata[index];

	ADD_LINE(lines, "site %s", site->description);
	if (placement.probe->command)
		ADD_LINE(lines, "  %s", placement.probe->command);
	else if (capture->ticker)
		ADD_LINE(lines, "  cpu-clock, every %" G_GUINT64_FORMAT " ns",
			 capture->plan->timer.period);
	else
		ADD_LINE(lines, "  tracepoint %s", placement.event->name);
	ADD_LINE(lines, "  kernel: %s%s%s", work_at(capture, site),
		 site->condition ? ", if the site's condition holds" : "",
		 site->is_in_callee ? ", only in a frame that a tail call leads to" : "");
	if (capture->programs->parts.filter && site_sends(site))
		ADD_LINE(lines, "  kernel filter: %s",
			 filter_work[capture->programs->shares[index]]);
}

static void describe_sites(const struct capture *capture, GPtrArray *lines)
{
	g_autofree struct placement *placements = find_placements(capture->dynamic_events);

	for (unsigned i = 0; i < capture->plan->sites->len; i++) {
		const struct site *site = capture->plan->sites->pdata[i];
		const char *refusal = capture->dynamic_events->refusals[i];

		if (refusal)
			ADD_LINE(lines, "skipped %s: %s", site->description, refusal);
		else if (placements[i].probe)
			describe_site(capture, i, placements[i], lines);
	}
}

static void describe_events(const struct dynamic_events *dynamic_events, GPtrArray *lines)
{
	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];

		ADD_LINE(lines, "event %s", event->name);
		if (event->program >= 0)
			ADD_LINE(lines, "  program %u", program_id(event->program));
	}
}

static const char *page_work(const struct capture *capture)
{
	if (capture->compilation->is_sleepable)
		return "are faulted in";
	return capture->plan->kind == PLAN_PROGRAM
		       ? "are not faulted in before Linux 6.0: a value on one that is not resident "
			 "is ?"
		       : "are not faulted in: a value on one that is not resident is ?";
}

static void describe_point(struct capture *capture, GPtrArray *lines)
{
	const char *stacks_lack = capture->stacks ? stacks_blind_spot(capture->stacks) : NULL;
	const char *timer_lacks = capture->ticker ? ticker_blind_spot(capture->ticker) : NULL;

	ADD_LINE(lines, "pages %s", page_work(capture));
	describe_sites(capture, lines);
	describe_events(capture->dynamic_events, lines);
	if (gate_blind_spot(capture->gate))
		ADD_LINE(lines, "note %s", gate_blind_spot(capture->gate));
	if (timer_lacks)
		ADD_LINE(lines, "note %s", timer_lacks);
	if (stacks_lack)
		ADD_LINE(lines, "note %s", stacks_lack);

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&capture->lock);
	if (capture->blind_spot)
		ADD_LINE(lines, "note %s", capture->blind_spot);
}

static void describe_counting(const struct capture *capture, GPtrArray *lines)
{
	if (capture->counts)
		ADD_LINE(lines, "summary is counted in the kernel, in %zu KiB",
			 (counts_bytes(capture->counts) + 1023) >> 10);
	else if (capture->why_uncounted)
		ADD_LINE(lines, "summary is counted in the daemon, so a flood can lose events: %s",
			 capture->why_uncounted);
}

void capture_describe(struct capture *capture, GPtrArray *lines)
{
	describe_counting(capture, lines);
	describe_point(capture, lines);
	if (!capture->start)
		return;

	g_autoptr(GPtrArray) of_start = g_ptr_array_new_with_free_func(g_free);
	describe_point(capture->start, of_start);
	for (unsigned i = 0; i < of_start->len; i++) {
		const char *line = of_start->pdata[i];

		ADD_LINE(lines, "%s%s", *line == ' ' ? "" : "start ", line);
	}
	spans_describe(capture->spans, lines);
}

void capture_list(const struct capture *capture, GPtrArray *lines)
{
	for (const struct capture *each = capture; each; each = each->start)
		programs_list(each->programs, each->dynamic_events, each->misses, lines);
}

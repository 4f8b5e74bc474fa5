/* A probe's part of engine.h, but for reading. */
#include "fs/engine/attach/hit_counts.h"
#include "fs/engine/capture/ftrace_capture.h"
#include "fs/engine/capture/perf_capture.h"
#include "fs/engine/compile/filter_kernel.h"
#include "fs/engine/engine.h"
#include "fs/engine/ring/budget.h"

/*
 * ftrace costs the target least. Only perf confines a breakpoint to a process, knows cgroups, puts
 * a stack into the hit's own record and says what a tracepoint's thread is called. In a pid
 * namespace, only perf gives the id by which to ask whether the thread of an open call still lives.
 */
static bool needs_perf(const struct engine *engine, const struct plan *plan,
		       const struct capture_options *options)
{
	return options->scope || options->stack || plan->kind == PLAN_TRACEPOINT ||
	       (engine->in_pid_namespace && plan_pairs_calls(plan));
}

static GPtrArray *compile_filters(const struct filter *filter, const struct lowered_plan *lowered)
{
	GPtrArray *filters = g_ptr_array_new_with_free_func(g_free);

	for (unsigned i = 0; i < lowered->sites->len; i++)
		g_ptr_array_add(filters, filter ? filter_for_kernel(filter, lowered->plan,
								    lowered->sites->pdata[i])
						: NULL);
	return filters;
}

/* Each site of the whole plan has the layout of the one that is installed for it, if any. */
static struct converter *new_converter(const struct sharing *sharing,
				       const struct layout *installed)
{
	g_autofree struct layout *layouts = g_new0(struct layout, sharing->whole->sites->len);

	for (unsigned i = 0; i < sharing->whole->sites->len; i++)
		if (sharing->in_installed[i] != NOT_INSTALLED)
			layouts[i] = installed[sharing->in_installed[i]];
	return converter_new(sharing->whole, layouts);
}

static struct capture_queue *new_queues(unsigned cpus)
{
	struct capture_queue *queues = g_new(struct capture_queue, cpus);

	for (unsigned cpu = 0; cpu < cpus; cpu++)
		queues[cpu] = (struct capture_queue){.signal = -1, .head.cpu = cpu};
	return queues;
}

struct capture *capture_open(struct engine *engine, const struct capture_options *options,
			     GError **error)
{
	owned(lowered_plan) whole = lower_plan(options->plan, error);

	if (!whole)
		return NULL;

	owned(sharing) sharing = sharing_new(whole, options->omitted, options->may_share);
	const struct plan *plan = sharing->installed->plan;
	g_autoptr(GPtrArray) filters = compile_filters(options->filter, sharing->installed);
	bool with_callers =
		options->stack & (plan->kind == PLAN_PROGRAM ? STACK_USER : STACK_KERNEL);
	owned(dynamic_events) dynamic_events =
		dynamic_events_new(engine, sharing->installed, options->lease,
				   (char **)filters->pdata, with_callers, error);
	size_t size = dynamic_events ? budget_reserve(engine, error) : 0;

	if (!size)
		return NULL;

	struct converter *converter = new_converter(sharing, dynamic_events->layouts);
	struct capture common = {
		.sharing = g_steal_pointer(&sharing),
		.dynamic_events = g_steal_pointer(&dynamic_events),
		.filters = g_steal_pointer(&filters),
		.converter = converter,
		.scope = options->scope ? scope_ref(options->scope) : NULL,
		.size = size,
		.alarm = CAPTURE_ALARM,
		.cpus = engine->cpus,
		.queues = new_queues(engine->cpus),
	};
	owned(capture) capture = NULL;
	if (needs_perf(engine, plan, options)
		    ? !perf_capture_open(&capture, &common, options->stack, options->resolver,
					 error)
		    : !ftrace_capture_open(&capture, &common, error))
		return NULL;
	capture->notifier = (struct notifier){options->notify, options->notify_data, capture};
	capture->needs_completing = capture->kind->complete || plan != options->plan;
	return g_steal_pointer(&capture);
}

bool capture_arm(struct capture *capture, bool on, GError **error)
{
	if (on && !capture->semaphores &&
	    !semaphores_raise(&capture->semaphores, capture->dynamic_events, capture->scope,
			      &capture->notifier, error))
		return false;

	bool is_done = capture->kind->arm(capture, on, error);
	if (on ? !is_done : is_done)
		g_clear_pointer(&capture->semaphores, semaphores_lower);
	return is_done;
}

void capture_close(struct capture *capture)
{
	struct engine *engine = capture->dynamic_events->engine;
	owned(sharing) sharing = capture->sharing;
	size_t size = capture->size;

	/* These go first: with none to spare, the rest could not open what it has to write to. */
	for (unsigned cpu = 0; cpu < capture->cpus; cpu++)
		owned_close(&capture->queues[cpu].signal);
	g_clear_pointer(&capture->semaphores, semaphores_lower);
	capture->kind->close(capture);
	g_clear_pointer(&capture->scope, scope_unref);
	g_clear_pointer(&capture->queues, g_free);
	g_clear_pointer(&capture->converter, converter_free);
	g_clear_pointer(&capture->filters, g_ptr_array_unref);
	g_clear_pointer(&capture->dynamic_events, dynamic_events_free);
	capture->kind->free(capture);
	budget_release(engine, size);
}

unsigned capture_site_count(const struct capture *capture)
{
	return capture->dynamic_events->installed;
}

size_t capture_ring_size(const struct capture *capture)
{
	return capture->size;
}

const unsigned *capture_recorded_as(const struct capture *capture)
{
	return capture->sharing->recorded_as;
}

bool capture_filters_site(const struct capture *capture, unsigned site)
{
	unsigned index = capture->sharing->in_installed[site];

	return index != NOT_INSTALLED && capture->filters->pdata[index];
}

void capture_describe(const struct capture *capture, GPtrArray *lines)
{
	const char *blind_spot = capture->blind_spot;

	g_ptr_array_add(lines, g_strconcat("capture ", capture->kind->name, NULL));
	dynamic_events_describe(capture->dynamic_events, lines);
	if (blind_spot)
		g_ptr_array_add(lines, g_strconcat("note ", blind_spot, NULL));
}

struct unrecorded capture_unrecorded(struct capture *capture)
{
	BATCH(capture->dynamic_events->engine->tracefs);
	struct unrecorded unrecorded = {0};
	struct hit_counts hit_counts;

	if (capture->kind->count_unrecorded)
		capture->kind->count_unrecorded(capture, &unrecorded.dropped, &unrecorded.skipped);
	if (capture->dynamic_events->plan->kind == PLAN_KERNEL) {
		hit_counts_read(capture->dynamic_events, &hit_counts);
		unrecorded.missed = hit_counts.missed;
	}
	return unrecorded;
}

bool capture_may_miss(const struct capture *capture)
{
	return capture->dynamic_events->plan->kind == PLAN_KERNEL || capture->counts_drops;
}

uint64_t *capture_count_hits(const struct capture *capture)
{
	const struct sharing *sharing = capture->sharing;
	g_autofree uint64_t *installed = hit_counts_read_sites(capture->dynamic_events);
	uint64_t *hits = g_new0(uint64_t, sharing->whole->sites->len);

	for (unsigned i = 0; i < sharing->installed->sites->len; i++)
		hits[sharing->in_whole[i]] = installed[i];
	return hits;
}

const char *capture_fault(struct capture *capture)
{
	BATCH(capture->dynamic_events->engine->tracefs);
	return capture->kind->fault(capture);
}

/* perf answers at once, and tracefs only while no probe is being changed. */
bool capture_fault_waits(const struct capture *capture)
{
	return capture->kind->is_recorder;
}

/* A trace instance follows the CPUs by itself. Opening perf's events anew mends any fault. */
bool capture_lacks_cpu(struct capture *capture)
{
	return !capture->kind->is_recorder && capture_fault(capture);
}

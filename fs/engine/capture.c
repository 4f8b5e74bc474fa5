/* A probe's part of engine.h, but for reading and describing. */
#include "fs/engine/capture_parts.h"

#include "fs/engine/attach/inode_pin.h"
#include "fs/engine/attach/links.h"
#include "fs/engine/bpf/counters.h"
#include "fs/engine/calls/calls.h"
#include "fs/engine/compile/programs.h"
#include "fs/engine/compile/scratch.h"
#include "fs/engine/compile/value/values_code.h"
#include "fs/engine/misses/misses.h"
#include "fs/engine/overhead/idle_hits.h"
#include "fs/engine/ring/rings.h"
#include "fs/engine/scope/gate.h"
#include "fs/engine/semaphore/semaphores.h"
#include "fs/engine/spans/order.h"
#include "fs/engine/spans/spans.h"
#include "fs/engine/stack/address_names.h"
#include "fs/engine/stack/stacks.h"
#include "fs/engine/summary/counts.h"
#include "fs/engine/summary/places.h"
#include "fs/engine/timer/ticker.h"

/* Makes the maps that the programs use, for records of at most `record_bytes`. */
static bool make_parts(struct capture *capture, const struct capture_options *options,
		       size_t record_bytes, GError **error)
{
	struct engine *engine = capture->engine;
	const struct plan *plan = capture->plan;

	capture->compilation = compilation_new(
		engine, plan, room_for_values(plan, options->stack, record_bytes), error);
	if (!capture->compilation)
		return false;
	capture->gate = gate_new(engine, plan, capture->scope, error);
	if (!capture->gate)
		return false;
	capture->calls = calls_new(engine, capture->compilation, options->stack, error);
	if (!capture->calls)
		return false;
	if (plan_has_idle_hits(plan) &&
	    !(capture->idle_hits = idle_hits_new(engine, plan, capture->scope, error)))
		return false;
	if (plan_needs_address_names(plan) &&
	    !(capture->address_names =
		      address_names_new(engine, plan, capture->scope, options->resolver, error)))
		return false;
	capture->unhandled = counters_new("missed", 1, engine->cpus, error);
	if (!capture->unhandled || !options->stack)
		return capture->unhandled;
	capture->stacks =
		stacks_new(engine, plan, options->stack, capture->scope, options->resolver, error);
	return capture->stacks;
}

static bool make_counts(struct capture *capture, const struct capture_options *options,
			GError **error)
{
	struct count_options wanted = {
		.engine = capture->engine,
		.aggregation = options->aggregation,
		.layout = options->layout,
		.stack = options->stack,
		.start_stack = options->start.stack,
		.bell = rings_bell(capture->rings),
		.has_wide_scratch = capture->has_wide_scratch,
	};

	if (plan_is_graph(capture->plan)) {
		capture->why_uncounted = "it is there that a graph's calls become trees";
		return true;
	}
	if (!places_can_hold(options->aggregation, options->layout)) {
		capture->why_uncounted = "the fields of by have too many parts";
		return true;
	}
	capture->counts = counts_new(&wanted, error);
	return capture->counts;
}

/* A hit that the daemon may yet reject is no event to count. */
static void check_counting(struct capture *capture, const bool *omitted)
{
	if (!capture->counts || programs_apply_filter(capture->programs, omitted))
		return;
	capture->programs->parts.counts = NULL;
	g_clear_pointer(&capture->counts, counts_free);
	capture->why_uncounted = "the kernel cannot apply all of the filter";
}

static bool make_ticker(struct capture *capture, const struct spans *spans, GError **error)
{
	struct ticker_options options = {
		.engine = capture->engine,
		.timer = &capture->plan->timer,
		.scope = capture->scope,
		.gate = capture->gate,
		.spans = spans,
		.probe = capture->notifier.data,
	};

	capture->ticker = ticker_new(&options, error);
	return capture->ticker;
}

/* The sites are compiled first, as their lengths decide how many can share an event. */
static bool make_programs(struct capture *capture, const struct capture_options *options,
			  const struct spans *spans, GError **error)
{
	if (capture->plan->kind == PLAN_TIMER && !make_ticker(capture, spans, error))
		return false;
	capture->scratch = scratch_pool_for(capture->engine, capture->plan->kind,
					    capture->has_wide_scratch, error);
	if (!capture->scratch)
		return false;

	struct program_parts parts = {
		.engine = capture->engine,
		.compilation = capture->compilation,
		.filter = plan_is_graph(capture->plan) ? NULL : options->filter,
		.layout = options->layout,
		.stack = options->stack,
		.unwinder = capture->stacks ? stacks_unwinder(capture->stacks) : NULL,
		.scratch = capture->scratch,
		.has_wide_scratch = capture->has_wide_scratch,
		.unhandled = capture->unhandled,
		.gate = capture->gate,
		.ticker = capture->ticker,
		.calls = capture->calls,
		.spans = spans,
		.rings = capture->rings,
		.counts = capture->counts,
		.idle_hits = capture->idle_hits,
	};

	capture->programs = programs_new(&parts, options->omitted);
	check_counting(capture, options->omitted);
	capture->dynamic_events =
		dynamic_events_new(capture->engine, capture->plan, options->lease, options->omitted,
				   capture->programs->lengths, error);
	if (!capture->dynamic_events ||
	    !inode_pin(&capture->pin, capture->dynamic_events, capture->scope, error))
		return false;
	capture->misses = misses_new(capture->dynamic_events, capture->gate, spans,
				     options->stack & STACK_USER, error);
	return capture->misses &&
	       programs_load(capture->programs, capture->dynamic_events, capture->misses, error);
}

static struct capture *capture_new(struct engine *engine, const struct capture_options *options)
{
	struct capture *capture = g_new(struct capture, 1);

	*capture = (struct capture){
		.engine = engine,
		.plan = plan_ref(options->plan),
		.scope = options->scope ? scope_ref(options->scope) : NULL,
		.notifier = {options->notify, options->notify_data, capture},
		.has_wide_scratch =
			has_long_buffers(options->plan) ||
			(options->plan->start && has_long_buffers(options->plan->start)),
	};
	g_mutex_init(&capture->lock);
	return capture;
}

static bool blame_start(GError **error)
{
	g_prefix_error(error, "since: ");
	return false;
}

/* The start may take half of a record, and the end has the rest. */
static bool make_span(struct capture *capture, const struct capture_options *options,
		      size_t record_bytes, GError **error)
{
	struct capture_options of_start = {
		.plan = capture->plan->start,
		.scope = options->start.scope,
		.stack = options->start.stack,
		.lease = options->start.lease,
		.resolver = options->resolver,
	};
	struct capture *start = capture->start = capture_new(capture->engine, &of_start);

	start->notifier = capture->notifier;
	if (!make_parts(start, &of_start,
			MIN(record_bytes / 2, span_most_start_bytes(start->has_wide_scratch)),
			error))
		return blame_start(error);

	unsigned start_bytes = most_record_bytes(start->compilation, of_start.stack);
	if (!make_parts(capture, options, record_bytes - MIN(start_bytes, record_bytes), error) ||
	    !(capture->spans = spans_new(capture->engine, capture->plan, start_bytes, error)))
		return false;

	bool start_first = start_is_installed_first(capture->plan, options->start.is_earlier);
	capture->installs_start_first = start_first;
	return (start_first || make_programs(capture, options, capture->spans, error)) &&
	       (make_programs(start, &of_start, capture->spans, error) || blame_start(error)) &&
	       (!start_first || make_programs(capture, options, capture->spans, error));
}

struct capture *capture_open(struct engine *engine, const struct capture_options *options,
			     GError **error)
{
	owned(capture) capture = capture_new(engine, options);

	capture->rings = rings_new(engine, error);
	if (!capture->rings || (options->aggregation && !make_counts(capture, options, error)))
		return NULL;

	size_t record_bytes = rings_most_record_bytes(capture->rings, capture->has_wide_scratch);
	if (capture->plan->start ? !make_span(capture, options, record_bytes, error)
				 : !make_parts(capture, options, record_bytes, error) ||
					   !make_programs(capture, options, NULL, error))
		return NULL;
	rings_close_descriptors(capture->rings);
	if (capture->counts)
		counts_close_descriptors(capture->counts);
	capture_start_reading(capture);
	return g_steal_pointer(&capture);
}

/* Returns the ones that it had. */
static struct links *swap_links(struct capture *capture, struct links *links)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&capture->lock);
	struct links *former = capture->links;

	capture->links = links;
	if (links)
		capture->blind_spot = links_blind_spot(links);
	return former;
}

/* Closes the links, which may be NULL, and undoes what came before them. */
static void detach(struct capture *capture, struct links *links)
{
	if (capture->ticker)
		ticker_stop(capture->ticker);
	g_clear_pointer(&capture->semaphores, semaphores_lower);
	g_clear_pointer(&links, links_close);
}

static bool start_ticker(struct capture *capture, GError **error)
{
	const struct kernel_event *event = capture->dynamic_events->events->pdata[0];

	return !capture->ticker || ticker_start(capture->ticker, event->program, error);
}

static bool arm(struct capture *capture, GError **error)
{
	struct links *links = semaphores_raise(&capture->semaphores, capture->dynamic_events,
					       capture->scope, &capture->notifier, error)
				      ? links_open(capture->dynamic_events, capture->scope, error)
				      : NULL;
	if (!links || !start_ticker(capture, error) || !misses_arm(capture->misses, true, error)) {
		detach(capture, links);
		return false;
	}
	calls_arm(capture->calls, true);
	swap_links(capture, links);
	return true;
}

static void disarm(struct capture *capture)
{
	if (!capture->links)
		return;
	calls_arm(capture->calls, false);
	misses_arm(capture->misses, false, NULL);
	detach(capture, swap_links(capture, NULL));
}

static bool arm_span(struct capture *capture, GError **error)
{
	bool start_first = capture->installs_start_first;

	if ((start_first || arm(capture, error)) &&
	    (arm(capture->start, error) || blame_start(error)) &&
	    (!start_first || arm(capture, error))) {
		spans_arm(capture->spans, true);
		return true;
	}
	disarm(capture->start);
	disarm(capture);
	return false;
}

bool capture_arm(struct capture *capture, bool on, GError **error)
{
	if (on)
		return capture->links ||
		       (capture->spans ? arm_span(capture, error) : arm(capture, error));
	if (capture->spans) {
		spans_arm(capture->spans, false);
		disarm(capture->start);
	}
	disarm(capture);
	return true;
}

void capture_close(struct capture *capture)
{
	capture_arm(capture, false, NULL);
	if (capture->merge)
		capture_stop_reading(capture);
	/* These go first: with no descriptor to spare, the events could not be deleted. */
	g_clear_pointer(&capture->counts, counts_free);
	g_clear_pointer(&capture->rings, rings_free);
	g_clear_pointer(&capture->spans, spans_free);
	g_clear_pointer(&capture->start, capture_close);
	g_clear_pointer(&capture->stacks, stacks_free);
	g_clear_pointer(&capture->address_names, address_names_free);
	g_clear_pointer(&capture->misses, misses_free);
	g_clear_pointer(&capture->ticker, ticker_free);
	g_clear_pointer(&capture->programs, programs_free);
	if (capture->scratch)
		scratch_pool_leave(capture->engine, capture->plan->kind, capture->has_wide_scratch);
	g_clear_pointer(&capture->idle_hits, idle_hits_free);
	g_clear_pointer(&capture->unhandled, counters_free);
	g_clear_pointer(&capture->calls, calls_free);
	g_clear_pointer(&capture->gate, gate_free);
	g_clear_pointer(&capture->compilation, compilation_free);
	g_clear_pointer(&capture->pin, perf_events_free);
	g_clear_pointer(&capture->dynamic_events, dynamic_events_free);
	g_clear_pointer(&capture->scope, scope_unref);
	plan_unref(capture->plan);
	g_mutex_clear(&capture->lock);
	g_free(capture);
}

unsigned capture_site_count(const struct capture *capture)
{
	return capture->dynamic_events->installed +
	       (capture->start ? capture->start->dynamic_events->installed : 0);
}

size_t capture_ring_size(const struct capture *capture)
{
	return rings_size(capture->rings);
}

/* Adds to `unnoticed` those at which no program has voided the spans. */
static uint64_t count_missed(struct capture *capture, uint64_t *unnoticed)
{
	uint64_t skipped = misses_count(capture->misses);
	uint64_t without_room = calls_missed(capture->calls);

	*unnoticed += without_room + (misses_are_noticed(capture->misses) ? 0 : skipped);
	return skipped + without_room + counters_read(capture->unhandled, 0) +
	       (capture->ticker ? ticker_missed(capture->ticker) : 0);
}

uint64_t capture_missed(struct capture *capture)
{
	BATCH(capture->engine->tracefs);
	uint64_t unnoticed = 0;
	uint64_t missed = count_missed(capture, &unnoticed);

	if (capture->spans) {
		missed += count_missed(capture->start, &unnoticed);
		spans_note_missed(capture->spans, unnoticed);
	}
	return missed;
}

uint64_t capture_unpaired(struct capture *capture)
{
	return capture->spans ? spans_unpaired(capture->spans) : calls_unpaired(capture->calls);
}

static const char *find_fault(struct capture *capture)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&capture->lock);

	if (!capture->links)
		return NULL;
	return (capture->ticker ? ticker_fault(capture->ticker) : links_fault(capture->links))
		       ?: gate_fault(capture->gate);
}

const char *capture_fault(struct capture *capture)
{
	return find_fault(capture) ?: capture->start ? find_fault(capture->start) : NULL;
}

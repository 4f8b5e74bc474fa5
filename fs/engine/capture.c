/* A probe's part of engine.h, but for reading and describing. */
#include "fs/engine/capture_parts.h"

#include "fs/engine/attach/inode_pin.h"
#include "fs/engine/attach/links.h"
#include "fs/engine/bpf/counters.h"
#include "fs/engine/calls/calls.h"
#include "fs/engine/compile/programs.h"
#include "fs/engine/compile/scratch.h"
#include "fs/engine/misses/misses.h"
#include "fs/engine/overhead/idle_hits.h"
#include "fs/engine/ring/rings.h"
#include "fs/engine/scope/gate.h"
#include "fs/engine/semaphore/semaphores.h"
#include "fs/engine/stack/stacks.h"

/* Makes the maps that the programs use. */
static bool make_parts(struct capture *capture, const struct capture_options *options,
		       GError **error)
{
	struct engine *engine = capture->engine;
	const struct plan *plan = capture->plan;

	capture->rings = rings_new(engine, error);
	if (!capture->rings)
		return false;

	size_t record_bytes = rings_most_record_bytes(capture->rings);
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
	capture->unhandled = counters_new("missed", 1, engine->cpus, error);
	if (!capture->unhandled || !options->stack)
		return capture->unhandled;
	capture->stacks =
		stacks_new(engine, plan, options->stack, capture->scope, options->resolver, error);
	return capture->stacks;
}

/* The sites are compiled first, as their lengths decide how many can share an event. */
static bool make_programs(struct capture *capture, const struct capture_options *options,
			  GError **error)
{
	struct program_parts parts = {
		.engine = capture->engine,
		.compilation = capture->compilation,
		.filter = options->filter,
		.layout = options->layout,
		.stack = options->stack,
		.scratch = scratch_pool_for(capture->engine, capture->plan->kind, error),
		.unhandled = capture->unhandled,
		.gate = capture->gate,
		.calls = capture->calls,
		.rings = capture->rings,
		.idle_hits = capture->idle_hits,
	};

	if (!parts.scratch)
		return false;
	capture->programs = programs_new(&parts, options->omitted);
	capture->dynamic_events =
		dynamic_events_new(capture->engine, capture->plan, options->lease, options->omitted,
				   capture->programs->lengths, error);
	if (!capture->dynamic_events ||
	    !inode_pin(&capture->pin, capture->dynamic_events, capture->scope, error))
		return false;
	capture->misses = misses_new(capture->dynamic_events, capture->gate,
				     options->stack & STACK_USER, error);
	return capture->misses &&
	       programs_load(capture->programs, capture->dynamic_events, capture->misses, error);
}

struct capture *capture_open(struct engine *engine, const struct capture_options *options,
			     GError **error)
{
	owned(capture) capture = g_new(struct capture, 1);

	*capture = (struct capture){
		.engine = engine,
		.plan = plan_ref(options->plan),
		.scope = options->scope ? scope_ref(options->scope) : NULL,
		.notifier = {options->notify, options->notify_data, capture},
	};
	g_mutex_init(&capture->lock);
	if (!make_parts(capture, options, error) || !make_programs(capture, options, error))
		return NULL;
	rings_close_descriptors(capture->rings);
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
	g_clear_pointer(&capture->semaphores, semaphores_lower);
	g_clear_pointer(&links, links_close);
}

static bool arm(struct capture *capture, GError **error)
{
	struct links *links = semaphores_raise(&capture->semaphores, capture->dynamic_events,
					       capture->scope, &capture->notifier, error)
				      ? links_open(capture->dynamic_events, capture->scope, error)
				      : NULL;
	if (!links || !misses_arm(capture->misses, true, error)) {
		detach(capture, links);
		return false;
	}
	calls_arm(capture->calls, true);
	swap_links(capture, links);
	return true;
}

static void disarm(struct capture *capture)
{
	calls_arm(capture->calls, false);
	misses_arm(capture->misses, false, NULL);
	detach(capture, swap_links(capture, NULL));
}

bool capture_arm(struct capture *capture, bool on, GError **error)
{
	if (on)
		return capture->links || arm(capture, error);
	if (capture->links)
		disarm(capture);
	return true;
}

void capture_close(struct capture *capture)
{
	capture_arm(capture, false, NULL);
	if (capture->merge)
		capture_stop_reading(capture);
	/* These go first: with no descriptor to spare, the events could not be deleted. */
	g_clear_pointer(&capture->rings, rings_free);
	g_clear_pointer(&capture->stacks, stacks_free);
	g_clear_pointer(&capture->misses, misses_free);
	g_clear_pointer(&capture->programs, programs_free);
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
	return capture->dynamic_events->installed;
}

size_t capture_ring_size(const struct capture *capture)
{
	return rings_size(capture->rings);
}

uint64_t capture_missed(struct capture *capture)
{
	BATCH(capture->engine->tracefs);
	return misses_count(capture->misses) + calls_missed(capture->calls) +
	       counters_read(capture->unhandled, 0);
}

uint64_t capture_unpaired(struct capture *capture)
{
	return calls_unpaired(capture->calls);
}

const char *capture_fault(struct capture *capture)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&capture->lock);

	return capture->links ? links_fault(capture->links) ?: gate_fault(capture->gate) : NULL;
}

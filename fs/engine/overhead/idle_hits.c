#include "fs/engine/overhead/idle_hits.h"

#include "fs/engine/bpf/counters.h"
#include "fs/engine/ring/ring.h"
#include "fs/system/kernel_error.h"

#include <sys/epoll.h>

/* On one CPU. These take the target under a millisecond. A power of two. */
#define HITS_PER_BELL 128

#define USUAL_KPROBE_NS 500 /* until it has been measured */
#define LONGEST_KPROBE_NS 100000

/*
 * A hit on a loop's branch is followed by another idle one with nothing in between, so the least
 * time from one to the other is what a kprobe costs. Each CPU has a cache line for that.
 */
struct stopwatch {
	_Alignas(128) uint64_t started; /* or 0 */
	_Atomic uint64_t least;		/* or 0 */
};

#define IN_STOPWATCH(member) ((int)offsetof(struct stopwatch, member))

struct idle_hits {
	const struct plan *plan;
	bool come_from_outside;
	struct counters *counts; /* one for each site, and then their total */
	struct map *stopwatches; /* for a plan with loops in the kernel; else NULL */
	unsigned cpus;

	struct ring bell; /* its records say nothing */
	int epoll;
};

static bool make_bell(struct idle_hits *idle, GError **error)
{
	if (!ring_open(&idle->bell, "bell", getpagesize(), error))
		return false;
	return epoll_ctl(idle->epoll, EPOLL_CTL_ADD, idle->bell.map->descriptor,
			 &(struct epoll_event){.events = EPOLLIN}) == 0 ||
	       refuse_from_kernel(error, errno, "watch for hits that give no event");
}

/* Only a process's scope keeps a uprobe out of other processes. */
struct idle_hits *idle_hits_new(const struct engine *engine, const struct plan *plan,
				const struct scope *scope, GError **error)
{
	owned(idle_hits) idle = g_new(struct idle_hits, 1);

	*idle = (struct idle_hits){
		.plan = plan,
		.come_from_outside = scope && (!scope->pid || plan->kind != PLAN_PROGRAM),
		.counts = counters_new("idle", plan->sites->len + 1, engine->cpus, error),
		.cpus = engine->cpus,
		.epoll = engine->idle_bells,
	};
	if (!idle->counts || !make_bell(idle, error))
		return NULL;
	if (plan->kind == PLAN_KERNEL && plan_has_role(plan, SITE_LOOP) &&
	    !(idle->stopwatches =
		      map_new_shared("stopwatches", idle->cpus * sizeof(struct stopwatch), error)))
		return NULL;
	return g_steal_pointer(&idle);
}

void idle_hits_free(struct idle_hits *idle)
{
	if (idle->bell.map)
		epoll_ctl(idle->epoll, EPOLL_CTL_DEL, idle->bell.map->descriptor, NULL);
	ring_close(&idle->bell);
	g_clear_pointer(&idle->stopwatches, map_free);
	g_clear_pointer(&idle->counts, counters_free);
	g_free(idle);
}

bool idle_hits_come_from_outside(const struct idle_hits *idle)
{
	return idle->come_from_outside;
}

static const struct site *site_of(const struct idle_hits *idle, const struct kernel_probe *probe,
				  unsigned index)
{
	return idle->plan->sites->pdata[g_array_index(probe->sites, unsigned, index)];
}

/* Outside the scope no calls are followed, so only a site's role tells whether a hit is idle. */
static bool is_mostly_idle(const struct idle_hits *idle, const struct kernel_probe *probe)
{
	for (unsigned i = 0; i < probe->sites->len; i++) {
		const struct site *site = site_of(idle, probe, i);

		if (!site->is_in_callee && site->role != SITE_LOOP && site->graph != GRAPH_CALLEE)
			return false;
	}
	return true;
}

void emit_idle_begin(struct code *code, const struct idle_hits *idle,
		     const struct kernel_probe *probe, struct idle_labels *labels)
{
	labels->count = code_label(code);
	if (!idle->come_from_outside)
		return;
	EMIT_GET(code, R0, use);
	emit_branch_constant(code, BPF_JEQ, R0, HIT_OUTSIDE,
			     is_mostly_idle(idle, probe) ? labels->count : labels->done);
}

/* Stops this CPU's watch if it runs, and with `starts` starts it. */
static void emit_time_hit(struct code *code, const struct idle_hits *idle, bool starts)
{
	struct label done = code_label(code);

	EMIT_GET(code, R0, header.cpu);
	emit_branch_constant(code, BPF_JGE, R0, (int32_t)idle->cpus, done);
	emit_alu_constant(code, BPF_MUL, R0, sizeof(struct stopwatch));
	emit_shared(code, R1, idle->stopwatches, 0);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_load(code, sizeof(uint64_t), R2, R1, IN_STOPWATCH(started));
	EMIT_GET(code, R3, header.time);
	if (starts)
		emit_store(code, sizeof(uint64_t), R1, IN_STOPWATCH(started), R3);
	else
		emit_store_constant(code, sizeof(uint64_t), R1, IN_STOPWATCH(started), 0);
	emit_branch_constant(code, BPF_JEQ, R2, 0, done);
	emit_branch(code, BPF_JLE, R3, R2, done);
	emit_alu(code, BPF_SUB, R3, R2);
	emit_load(code, sizeof(uint64_t), R2, R1, IN_STOPWATCH(least));
	emit_alu_constant(code, BPF_SUB, R2, 1); /* so that none is the greatest */
	emit_branch(code, BPF_JGT, R3, R2, done);
	emit_store(code, sizeof(uint64_t), R1, IN_STOPWATCH(least), R3);
	code_place(code, done);
}

void emit_idle_end(struct code *code, const struct idle_hits *idle,
		   const struct kernel_probe *probe, const struct idle_labels *labels)
{
	bool is_on_branch = false;

	for (unsigned i = 0; i < probe->sites->len; i++)
		is_on_branch |= site_of(idle, probe, i)->role == SITE_LOOP;
	code_comment(code, "count a hit that belongs to no call");
	EMIT_GET(code, R0, use);
	emit_branch_constant(code, BPF_JNE, R0, HIT_IDLE, labels->done);
	if (idle->stopwatches)
		emit_time_hit(code, idle, is_on_branch);
	code_place(code, labels->count);
	emit_count(code, idle->counts, g_array_index(probe->sites, unsigned, 0));
	emit_jump(code, labels->counted);
}

/* The kernel wakes the daemon only if that has caught up, so at most once for each reading. */
void emit_idle_bell(struct code *code, const struct idle_hits *idle)
{
	struct label done = code_label(code);

	code_comment(code, "tell the overhead guard now and then");
	emit_count(code, idle->counts, idle->plan->sites->len);
	emit_load(code, sizeof(uint64_t), R0, R1, 0);
	emit_alu_constant(code, BPF_AND, R0, HITS_PER_BELL - 1);
	emit_branch_constant(code, BPF_JNE, R0, 0, done);
	emit_map(code, R1, idle->bell.map);
	emit_address(code, R2, SCRATCH, IN_SCRATCH(use));
	emit_constant(code, R3, SIZE_IN_SCRATCH(use));
	emit_constant(code, R4, 0);
	emit_call(code, BPF_FUNC_ringbuf_output);
	code_place(code, done);
}

unsigned idle_code_length(const struct idle_hits *idle)
{
	owned(code) code = code_new();
	g_autoptr(GArray) first = g_array_new(FALSE, TRUE, sizeof(unsigned));
	struct kernel_probe probe = {.sites = g_array_set_size(first, 1)};
	struct idle_labels labels = {.counted = code_label(code), .done = code_label(code)};

	emit_idle_begin(code, idle, &probe, &labels);
	emit_idle_end(code, idle, &probe, &labels);
	return code_length(code);
}

uint64_t *idle_hits_read(struct idle_hits *idle)
{
	uint64_t *hits = g_new(uint64_t, idle->plan->sites->len);

	*idle->bell.consumer = *idle->bell.producer;
	for (unsigned i = 0; i < idle->plan->sites->len; i++)
		hits[i] = counters_read(idle->counts, i);
	return hits;
}

uint64_t idle_hits_total(const struct idle_hits *idle)
{
	return counters_read(idle->counts, idle->plan->sites->len);
}

uint64_t idle_hits_kprobe_cost(const struct idle_hits *idle)
{
	uint64_t cost = 0;

	for (unsigned cpu = 0; idle->stopwatches && cpu < idle->cpus; cpu++) {
		uint64_t least = ((const struct stopwatch *)idle->stopwatches->memory)[cpu].least;

		if (least)
			cost = MIN(least, cost ?: LONGEST_KPROBE_NS);
	}
	return cost ?: USUAL_KPROBE_NS;
}

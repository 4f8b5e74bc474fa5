#include "fs/engine/misses/tracepoint_misses.h"

#include "fs/engine/bpf/counters.h"
#include "fs/engine/bpf/load.h"
#include "fs/engine/misses/hit_counts.h"

#include <bpf/bpf.h>

#define CACHE_LINE 128

/* Each event has these. The second of a pair is for the hits that the gate turns away. */
enum count {
	HITS,
	HITS_OUTSIDE,
	RUNS,
	RUNS_OUTSIDE,
	COUNTS
};

struct surplus {
	int64_t inside; /* hits less runs */
	int64_t outside;
	int64_t skips; /* of the raw program; without one, of the event's own */
};

struct counter {
	int program; /* both are -1 for a system call's event */
	int link;
	struct surplus start;
};

struct tracepoint_misses {
	const GPtrArray *events;
	const struct gate *gate;
	struct counters *counts;

	const struct spans *spans; /* or NULL, and then there are no marks */
	struct map *marks; /* a byte for each CPU and event: it has had a run, and awaits the hit */
	unsigned cpus;

	struct counter counters[];
};

static unsigned marks_per_cpu(const struct tracepoint_misses *misses)
{
	return (misses->events->len + CACHE_LINE - 1) & -CACHE_LINE;
}

/* Sets this CPU's mark, and leaves the former one in R0. */
static void emit_swap_mark(struct code *code, const struct tracepoint_misses *misses,
			   unsigned event, bool mark, struct label impossible)
{
	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_branch_constant(code, BPF_JGE, R0, (int32_t)misses->cpus, impossible);
	emit_alu_constant(code, BPF_MUL, R0, (int32_t)marks_per_cpu(misses));
	emit_shared(code, R1, misses->marks, event);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_load(code, 1, R0, R1, 0);
	emit_store_constant(code, 1, R1, 0, mark);
}

static void emit_count_by_gate(struct code *code, const struct tracepoint_misses *misses,
			       const struct kernel_event *event, enum count first,
			       struct label outside)
{
	unsigned pair = event->index * COUNTS + first;
	struct label turned_away = code_label(code);
	struct label inside = code_label(code);

	emit_gate(code, misses->gate, event->name, turned_away);
	emit_jump(code, inside);
	code_place(code, turned_away);
	emit_count(code, misses->counts, pair + 1);
	emit_jump(code, outside);
	code_place(code, inside);
	code_comment(code, "count the hit");
	emit_count(code, misses->counts, pair);
}

/*
 * All system calls share two tracepoints, so a raw program would slow each of them. Theirs are
 * skipped only where another thread was preempted in BPF, which newer kernels count.
 */
static bool has_own_tracepoint(const struct kernel_event *event)
{
	return !g_str_has_prefix(event->name, "syscalls/");
}

void emit_tracepoint_run(struct code *code, const struct tracepoint_misses *misses,
			 const struct kernel_event *event, struct label outside)
{
	if (!has_own_tracepoint(event)) {
		emit_gate(code, misses->gate, event->name, outside);
		return;
	}
	emit_count_by_gate(code, misses, event, RUNS, outside);
	if (misses->spans) {
		struct label marked = code_label(code);

		code_comment(code, "tell the counting program that this hit was not skipped");
		emit_swap_mark(code, misses, event->index, true, marked);
		code_place(code, marked);
	}
}

static int load_counter(const struct tracepoint_misses *misses, unsigned index, GError **error)
{
	owned(code) code = code_new();
	struct label end = code_label(code);

	emit_move(code, CONTEXT, R1);
	emit_count_by_gate(code, misses, misses->events->pdata[index], HITS, end);
	if (misses->spans) {
		emit_swap_mark(code, misses, index, false, end);
		emit_branch_constant(code, BPF_JNE, R0, false, end);
		emit_span_missed(code, misses->spans);
	}
	code_place(code, end);
	emit_return(code, 0);
	return program_load(code, "count", BPF_PROG_TYPE_RAW_TRACEPOINT, false, error);
}

struct tracepoint_misses *tracepoint_misses_new(const struct dynamic_events *dynamic_events,
						const struct gate *gate, const struct spans *spans,
						GError **error)
{
	const GPtrArray *events = dynamic_events->events;
	owned(tracepoint_misses) misses =
		g_malloc0(sizeof(*misses) + events->len * sizeof(struct counter));

	misses->events = events;
	misses->gate = gate;
	misses->spans = spans;
	misses->cpus = dynamic_events->engine->cpus;
	for (unsigned i = 0; i < events->len; i++)
		misses->counters[i] = (struct counter){.program = -1, .link = -1};
	misses->counts = counters_new("runs", events->len * COUNTS, misses->cpus, error);
	if (!misses->counts)
		return NULL;
	if (spans && !(misses->marks = map_new_shared(
			       "marks", (size_t)misses->cpus * marks_per_cpu(misses), error)))
		return NULL;
	for (unsigned i = 0; i < events->len; i++)
		if (has_own_tracepoint(events->pdata[i]) &&
		    (misses->counters[i].program = load_counter(misses, i, error)) < 0)
			return NULL;
	return g_steal_pointer(&misses);
}

void tracepoint_misses_free(struct tracepoint_misses *misses)
{
	tracepoint_misses_stop(misses);
	for (unsigned i = 0; i < misses->events->len; i++)
		owned_close(&misses->counters[i].program);
	g_clear_pointer(&misses->counts, counters_free);
	g_clear_pointer(&misses->marks, map_free);
	g_free(misses);
}

/*
 * A tracepoint calls its oldest handler first, so a hit is counted as a run before it is counted
 * as a hit. With the hits read first, none that is under way can look missed.
 */
static struct surplus read_counts(const struct tracepoint_misses *misses, unsigned index)
{
	const struct kernel_event *event = misses->events->pdata[index];
	const struct counter *counter = &misses->counters[index];
	uint64_t skips = program_skips(counter->link >= 0 ? counter->program : event->program);
	int64_t counts[COUNTS];

	for (enum count count = HITS; count < COUNTS; count++)
		counts[count] = (int64_t)counters_read(misses->counts, index * COUNTS + count);
	return (struct surplus){counts[HITS] - counts[RUNS],
				counts[HITS_OUTSIDE] - counts[RUNS_OUTSIDE], (int64_t)skips};
}

/* The counts are read first, so that no hit that the raw program sees has had its run by then. */
static bool start_counter(struct tracepoint_misses *misses, unsigned index, GError **error)
{
	const struct kernel_event *event = misses->events->pdata[index];
	struct counter *counter = &misses->counters[index];

	counter->start = read_counts(misses, index);
	if (counter->program < 0)
		return true;

	int64_t raw_skips = (int64_t)program_skips(counter->program);
	int link = bpf_raw_tracepoint_open(strchr(event->name, '/') + 1, counter->program);
	if (link < 0)
		return errno == ENOENT ||
		       refuse_from_kernel(error, errno, "count the hits of %s", event->name);
	counter->link = link;
	counter->start.skips = raw_skips;
	return true;
}

bool tracepoint_misses_start(struct tracepoint_misses *misses, GError **error)
{
	for (unsigned i = 0; i < misses->events->len; i++) {
		if (!start_counter(misses, i, error)) {
			tracepoint_misses_stop(misses);
			return false;
		}
	}
	/* A run before the raw program was attached has left its mark. */
	if (misses->marks)
		memset(misses->marks->memory, 0, misses->marks->size);
	return true;
}

void tracepoint_misses_stop(struct tracepoint_misses *misses)
{
	for (unsigned i = 0; i < misses->events->len; i++) {
		owned_close(&misses->counters[i].link);
		misses->counters[i].link = -1;
	}
}

/*
 * A raw program is skipped where it would interrupt itself, and the kernel counts that without
 * saying whose hit it was. As many were outside as there are runs outside that lack a hit.
 */
static int64_t count_event(const struct tracepoint_misses *misses, unsigned index)
{
	const struct counter *counter = &misses->counters[index];
	struct surplus now = read_counts(misses, index);
	int64_t skips = now.skips - counter->start.skips;

	if (counter->link < 0)
		return skips;

	int64_t skips_outside = MAX(counter->start.outside - now.outside, 0);
	return now.inside - counter->start.inside + MAX(skips - skips_outside, 0);
}

uint64_t tracepoint_misses_count(const struct tracepoint_misses *misses)
{
	uint64_t sum = 0;

	for (unsigned i = 0; i < misses->events->len; i++) {
		int64_t count = count_event(misses, i);

		sum += MAX(count, 0);
	}
	return sum;
}

bool tracepoint_misses_are_noticed(const struct tracepoint_misses *misses)
{
	for (unsigned i = 0; i < misses->events->len; i++)
		if (misses->counters[i].link < 0)
			return false;
	return true;
}

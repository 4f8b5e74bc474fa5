/*
 * The verifier takes microseconds for each instruction, which is most of the time that thousands of
 * sites take to install. Most of those read the same registers as some other, so a program has
 * each such body of code once.
 */
#include "fs/engine/compile/programs.h"

#include "fs/engine/attach/dispatch.h"
#include "fs/engine/attach/grouping.h"
#include "fs/engine/bpf/counters.h"
#include "fs/engine/bpf/listing.h"
#include "fs/engine/bpf/load.h"
#include "fs/engine/bpf/loop.h"
#include "fs/engine/compile/scratch.h"
#include "fs/engine/misses/misses.h"
#include "fs/engine/overhead/idle_hits.h"
#include "fs/engine/spans/spans.h"
#include "fs/engine/summary/count_code.h"
#include "fs/engine/timer/ticker.h"
#include "fs/system/work.h"

#define JUMPS_AFTER_SITE 2

/* One event's program, while it is put together. */
struct assembly {
	struct code *code;
	const struct programs *programs;
	struct label send;    /* the scratch's record, and release it */
	struct label release; /* the scratch */
	struct label idle;    /* the hit has been counted as that */
	GHashTable *bodies;   /* struct label of each that it has so far, by `bodies` of programs */
};

static const struct site *site_at(const struct programs *programs, unsigned index)
{
	return programs->parts.compilation->plan->sites->pdata[index];
}

static struct code *code_for(const struct program_parts *parts)
{
	struct code *code = code_new();

	code->has_wide_scratch = parts->has_wide_scratch;
	return code;
}

static unsigned sending_length(const struct program_parts *parts)
{
	owned(code) code = code_for(parts);

	emit_send(code, parts);
	return length_with_loops(code);
}

static unsigned counting_length(const struct program_parts *parts)
{
	owned(code) code = code_for(parts);

	if (parts->counts)
		emit_counting(code, parts->counts, code_label(code));
	return code_length(code);
}

/* Equal for sites that are one probe, and for a few that are not. */
static char *place_of(const struct site *site)
{
	return g_strdup_printf("%s %" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x %d",
			       site->symbol ?: "", site->symbol_offset, site->file_offset,
			       site->on_return);
}

/* Returns the length of its code. `bodies` has the sites so far, by fingerprint. */
static unsigned measure_site(struct programs *programs, unsigned index, GHashTable *bodies)
{
	owned(code) head = code_for(&programs->parts);
	owned(code) body = code_for(&programs->parts);
	struct label nothing = code_label(body);

	emit_site_head(head, &programs->parts, index, code_label(head));
	programs->shares[index] = emit_site_body(body, &programs->parts, index, nothing);

	unsigned length = code_length(head) + length_with_loops(body) + JUMPS_AFTER_SITE;
	if (programs->parts.spans)
		length = MAX(length, span_loop_length(programs->parts.spans,
						      programs->parts.compilation->plan,
						      site_at(programs, index)) /
					     WALKS_PER_INSTRUCTION);
	emit_return(body, site_sends(site_at(programs, index)));
	code_place(body, nothing);

	g_autoptr(GBytes) fingerprint = code_fingerprint(body);
	gpointer alike;
	bool is_known = g_hash_table_lookup_extended(bodies, fingerprint, NULL, &alike);

	programs->bodies[index] = is_known ? GPOINTER_TO_UINT(alike) : index;
	if (!is_known)
		g_hash_table_insert(bodies, g_steal_pointer(&fingerprint), GUINT_TO_POINTER(index));
	return length;
}

/*
 * The grouping of sites leaves no room for the code that counts, which a program has once. So each
 * site is charged a part of that, in proportion to its length.
 */
static unsigned with_counting(unsigned length, unsigned counting)
{
	return length + length * counting / (ROOM_FOR_PROBES - counting);
}

/* The last site of a probe shares the program's code for sending. The others have their own. */
static void measure_sites(struct programs *programs, const bool *omitted)
{
	g_autoptr(GHashTable) later = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) bodies = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							     (GDestroyNotify)g_bytes_unref, NULL);
	unsigned output = sending_length(&programs->parts);
	const struct idle_hits *idle = programs->parts.idle_hits;
	unsigned idle_length = idle ? idle_code_length(idle) : 0;
	unsigned counting = counting_length(&programs->parts);
	unsigned count = programs->parts.compilation->plan->sites->len;

	for (unsigned i = count; i--;) {
		const struct site *site = site_at(programs, i);

		if (omitted && omitted[i])
			continue;
		work_report("compiling sites: %u of %u", count - 1 - i, count);

		bool is_last = g_hash_table_add(later, place_of(site));
		unsigned length = measure_site(programs, i, bodies) +
				  (site_sends(site) && !is_last ? output : 0) +
				  (is_last ? idle_length : 0);

		programs->lengths[i] = with_counting(length, counting);
	}
}

struct programs *programs_new(const struct program_parts *parts, const bool *omitted)
{
	unsigned count = parts->compilation->plan->sites->len;
	struct programs *programs = g_new(struct programs, 1);

	*programs = (struct programs){
		.parts = *parts,
		.lengths = g_new0(unsigned, count),
		.bodies = g_new0(unsigned, count),
		.shares = g_new0(enum filter_share, count),
	};
	measure_sites(programs, omitted);
	return programs;
}

void programs_free(struct programs *programs)
{
	g_free(programs->lengths);
	g_free(programs->bodies);
	g_free(programs->shares);
	g_free(programs);
}

bool programs_apply_filter(const struct programs *programs, const bool *omitted)
{
	unsigned count = programs->parts.compilation->plan->sites->len;

	for (unsigned i = 0; programs->parts.filter && i < count; i++)
		if (site_sends(site_at(programs, i)) && !(omitted && omitted[i]) &&
		    programs->shares[i] != FILTER_IN_KERNEL)
			return false;
	return true;
}

static void emit_earlier_site(const struct assembly *assembly, unsigned index)
{
	const struct program_parts *parts = &assembly->programs->parts;
	struct label next = code_label(assembly->code);

	emit_site_head(assembly->code, parts, index, next);
	emit_site_body(assembly->code, parts, index, next);
	if (site_sends(site_at(assembly->programs, index)))
		emit_send(assembly->code, parts);
	code_place(assembly->code, next);
}

/* Ends the hit. */
static void emit_shared_body(const struct assembly *assembly, unsigned index)
{
	const struct programs *programs = assembly->programs;
	struct code *code = assembly->code;
	gpointer key = GUINT_TO_POINTER(programs->bodies[index]);
	const struct label *known = g_hash_table_lookup(assembly->bodies, key);

	if (known) {
		code_comment(code, "it reads what an earlier site does");
		emit_jump(code, *known);
		return;
	}

	struct label start = code_label(code);
	g_hash_table_insert(assembly->bodies, key, g_memdup2(&start, sizeof(start)));
	code_place(code, start);
	emit_site_body(code, &programs->parts, index, assembly->release);
	emit_jump(code, site_sends(site_at(programs, index)) ? assembly->send : assembly->release);
}

/* Goes on only with a hit that is idle at the last site. */
static void emit_sites(const struct assembly *assembly, const struct kernel_probe *probe)
{
	unsigned last = g_array_index(probe->sites, unsigned, probe->sites->len - 1);
	struct label idle = code_label(assembly->code);

	for (unsigned i = 0; i + 1 < probe->sites->len; i++)
		emit_earlier_site(assembly, g_array_index(probe->sites, unsigned, i));
	emit_site_head(assembly->code, &assembly->programs->parts, last, idle);
	emit_shared_body(assembly, last);
	code_place(assembly->code, idle);
}

static void emit_probe(const struct assembly *assembly, const struct kernel_probe *probe)
{
	const struct idle_hits *idle = assembly->programs->parts.idle_hits;
	struct idle_labels labels = {.counted = assembly->idle, .done = assembly->release};

	if (idle)
		emit_idle_begin(assembly->code, idle, probe, &labels);
	emit_sites(assembly, probe);
	if (idle)
		emit_idle_end(assembly->code, idle, probe, &labels);
	else
		emit_jump(assembly->code, assembly->release);
}

static void emit_unhandled(struct code *code, const struct program_parts *parts)
{
	emit_count(code, parts->unhandled, 0);
	if (parts->spans)
		emit_span_missed(code, parts->spans);
}

static void emit_probes(const struct assembly *assembly,
			const struct dynamic_events *dynamic_events,
			const struct kernel_event *event)
{
	g_autofree struct label *labels = g_new(struct label, event->probes->len);
	struct label unknown = code_label(assembly->code);

	for (unsigned i = 0; i < event->probes->len; i++)
		labels[i] = code_label(assembly->code);
	emit_dispatch(assembly->code, dynamic_events, event, labels, unknown);

	/* The probes of a call that the kernel refused in part stay, and are nobody's loss. */
	code_place(assembly->code, unknown);
	if (event->probes->len == event->defined->len)
		emit_unhandled(assembly->code, &assembly->programs->parts);
	emit_jump(assembly->code, assembly->release);
	for (unsigned i = 0; i < event->probes->len; i++) {
		code_place(assembly->code, labels[i]);
		emit_probe(assembly, event->probes->pdata[i]);
	}
}

/*
 * From Linux 6.13 a program can get a stack for each CPU, which a uprobe's would share with the
 * next while it is preempted or asleep. One with a tail call does not, and the verifier looks for
 * that before it finds that this one never runs. So it needs no map of programs, which a sleepable
 * program may not have.
 */
static void emit_keep_thread_stack(struct code *code)
{
	struct label past = code_label(code);

	code_comment(code, "a tail call, never made, rules out a private stack");
	emit_constant(code, R0, 0);
	emit_branch_constant(code, BPF_JEQ, R0, 0, past);
	emit_call(code, BPF_FUNC_tail_call);
	code_place(code, past);
}

static void emit_header(struct code *code, const struct scratch_pool *pool, struct label none)
{
	code_comment(code, "take the time");
	emit_call(code, BPF_FUNC_ktime_get_ns);
	emit_move(code, R8, R0);
	emit_claim_scratch(code, pool, none);
	EMIT_SET(code, header.time, R8);
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	EMIT_SET(code, pid_tgid, R0);
	EMIT_SET(code, header.tid, R0);
	emit_alu_constant(code, BPF_RSH, R0, 32);
	EMIT_SET(code, header.pid, R0);
}

static bool each_hit_is_one_event(const struct program_parts *parts,
				  const struct kernel_event *event)
{
	const struct plan *plan = parts->compilation->plan;

	if (parts->filter || parts->spans || parts->idle_hits || plan_pairs_calls(plan) ||
	    event->probes->len != event->defined->len)
		return false;
	for (unsigned i = 0; i < event->probes->len; i++)
		if (((const struct kernel_probe *)event->probes->pdata[i])->sites->len != 1)
			return false;
	return true;
}

/* Where a hit outside the scope may be an idle one, it has to be told from the others too. */
static void emit_opening(struct code *code, const struct program_parts *parts,
			 const struct misses *misses, const struct kernel_event *event,
			 struct label scratchless, struct label end)
{
	bool counts_outside = parts->idle_hits && idle_hits_come_from_outside(parts->idle_hits);
	struct label outside = counts_outside ? code_label(code) : end;

	if (parts->ticker)
		emit_tick(code, parts->ticker, outside);
	else
		emit_counted_gate(code, misses, event, outside);
	if (parts->counts && each_hit_is_one_event(parts, event))
		emit_counting_at_once(code, parts->counts, end);
	emit_header(code, parts->scratch, scratchless);
	if (parts->idle_hits)
		EMIT_SET_CONSTANT(code, use, HIT_IDLE);
	if (!counts_outside)
		return;

	struct label ready = code_label(code);
	emit_jump(code, ready);
	code_place(code, outside);
	emit_header(code, parts->scratch, end);
	EMIT_SET_CONSTANT(code, use, HIT_OUTSIDE);
	code_place(code, ready);
}

/*
 * A program that returns 0 hides the hit from every perf event, other tools' too. A timer has its
 * events to itself, and needs no sample from them.
 */
static struct code *event_code(const struct programs *programs,
			       const struct dynamic_events *dynamic_events,
			       const struct misses *misses, const struct kernel_event *event)
{
	const struct program_parts *parts = &programs->parts;
	struct code *code = code_for(parts);
	g_autoptr(GHashTable) bodies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct assembly assembly = {
		.code = code,
		.programs = programs,
		.send = code_label(code),
		.release = code_label(code),
		.idle = code_label(code),
		.bodies = bodies,
	};
	struct label scratchless = code_label(code), end = code_label(code);

	emit_move(code, CONTEXT, R1);
	if (dynamic_events->plan->kind == PLAN_PROGRAM)
		emit_keep_thread_stack(code);
	emit_opening(code, parts, misses, event, scratchless, end);
	emit_probes(&assembly, dynamic_events, event);
	if (parts->idle_hits) {
		code_place(code, assembly.idle);
		emit_idle_bell(code, parts->idle_hits);
		emit_jump(code, assembly.release);
	}

	code_place(code, scratchless);
	code_comment(code, "count a hit that found no scratch");
	emit_unhandled(code, parts);
	emit_jump(code, end);

	code_place(code, assembly.send);
	emit_send(code, parts);
	code_place(code, assembly.release);
	emit_release_scratch(code, parts->scratch);
	code_place(code, end);
	emit_return(code, !parts->ticker);
	return code;
}

static const enum bpf_prog_type program_types[] = {
	[PLAN_KERNEL] = BPF_PROG_TYPE_KPROBE,
	[PLAN_PROGRAM] = BPF_PROG_TYPE_KPROBE,
	[PLAN_TRACEPOINT] = BPF_PROG_TYPE_TRACEPOINT,
	[PLAN_TIMER] = BPF_PROG_TYPE_PERF_EVENT,
};

bool programs_load(const struct programs *programs, const struct dynamic_events *dynamic_events,
		   const struct misses *misses, GError **error)
{
	enum plan_kind kind = dynamic_events->plan->kind;

	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		struct kernel_event *event = dynamic_events->events->pdata[i];

		if (!event->probes->len)
			continue;
		work_report("loading BPF programs: %u of %u", i, dynamic_events->events->len);
		if (!work_may_go_on(error))
			return false;

		owned(code) code = event_code(programs, dynamic_events, misses, event);
		event->program = program_load(code, event->name, program_types[kind],
					      programs->parts.compilation->is_sleepable, error);
		if (event->program < 0)
			return false;
	}
	return true;
}

void programs_list(const struct programs *programs, const struct dynamic_events *dynamic_events,
		   const struct misses *misses, GPtrArray *lines)
{
	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		const struct kernel_event *event = dynamic_events->events->pdata[i];

		if (!event->probes->len)
			continue;

		owned(code) code = event_code(programs, dynamic_events, misses, event);
		g_ptr_array_add(lines, g_strconcat("event ", event->name, NULL));
		code_list(code, lines);
	}
}

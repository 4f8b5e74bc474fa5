#include "fs/engine/compile/programs.h"

#include "fs/engine/attach/dispatch.h"
#include "fs/engine/attach/misses.h"
#include "fs/engine/bpf/counters.h"
#include "fs/engine/bpf/listing.h"
#include "fs/engine/bpf/load.h"
#include "fs/engine/compile/scratch.h"
#include "fs/engine/overhead/idle_hits.h"

#define JUMPS_AFTER_SITE 2

/* One event's program, while it is put together. */
struct assembly {
	struct code *code;
	const struct programs *programs;
	struct label send;    /* the scratch's record, and release it */
	struct label release; /* the scratch */
	struct label idle;    /* the hit has been counted as that */
};

static const struct site *site_at(const struct programs *programs, unsigned index)
{
	return programs->parts.compilation->plan->sites->pdata[index];
}

static void free_site(void *code)
{
	if (code)
		code_free(code);
}

static unsigned sending_length(const struct program_parts *parts)
{
	owned(code) code = code_new();

	emit_send(code, parts);
	return code_length(code);
}

/* Equal for sites that are one probe, and for a few that are not. */
static char *place_of(const struct site *site)
{
	return g_strdup_printf("%s %" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x %d",
			       site->symbol ?: "", site->symbol_offset, site->file_offset,
			       site->on_return);
}

/* The last site of a probe shares the program's code for sending. The others have their own. */
static void measure_sites(struct programs *programs)
{
	g_autoptr(GHashTable) later = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	unsigned output = sending_length(&programs->parts);
	const struct idle_hits *idle = programs->parts.idle_hits;
	unsigned counting = idle ? idle_code_length(idle) : 0;

	for (unsigned i = programs->sites->len; i--;) {
		const struct site *site = site_at(programs, i);

		if (!programs->sites->pdata[i])
			continue;

		bool is_last = g_hash_table_add(later, place_of(site));
		programs->lengths[i] = code_length(programs->sites->pdata[i]) + JUMPS_AFTER_SITE +
				       (site_sends(site->role) && !is_last ? output : 0) +
				       (is_last ? counting : 0);
	}
}

struct programs *programs_new(const struct program_parts *parts, const bool *omitted)
{
	unsigned count = parts->compilation->plan->sites->len;
	struct programs *programs = g_new(struct programs, 1);

	*programs = (struct programs){
		.parts = *parts,
		.sites = g_ptr_array_new_full(count, free_site),
		.lengths = g_new0(unsigned, count),
		.shares = g_new0(enum filter_share, count),
	};
	for (unsigned i = 0; i < count; i++)
		g_ptr_array_add(programs->sites,
				omitted && omitted[i] ? NULL
						      : site_code(parts, i, &programs->shares[i]));
	measure_sites(programs);
	return programs;
}

void programs_free(struct programs *programs)
{
	g_clear_pointer(&programs->sites, g_ptr_array_unref);
	g_free(programs->lengths);
	g_free(programs->shares);
	g_free(programs);
}

static void append_site(const struct assembly *assembly, unsigned index)
{
	const struct programs *programs = assembly->programs;
	enum filter_share share;
	owned(code) anew = programs->sites ? NULL : site_code(&programs->parts, index, &share);

	code_append(assembly->code, anew ?: programs->sites->pdata[index]);
}

static void emit_sites(const struct assembly *assembly, const struct kernel_probe *probe)
{
	struct code *code = assembly->code;

	for (unsigned i = 0; i < probe->sites->len; i++) {
		unsigned index = g_array_index(probe->sites, unsigned, i);

		append_site(assembly, index);
		if (!site_sends(site_at(assembly->programs, index)->role))
			continue;
		if (i + 1 == probe->sites->len) {
			emit_branch_constant(code, BPF_JNE, R0, false, assembly->send);
			continue;
		}

		struct label next = code_label(code);
		emit_branch_constant(code, BPF_JEQ, R0, false, next);
		emit_send(code, &assembly->programs->parts);
		code_place(code, next);
	}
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

static void emit_probes(const struct assembly *assembly,
			const struct dynamic_events *dynamic_events,
			const struct kernel_event *event)
{
	g_autofree struct label *labels = g_new(struct label, event->probes->len);

	for (unsigned i = 0; i < event->probes->len; i++)
		labels[i] = code_label(assembly->code);
	emit_dispatch(assembly->code, dynamic_events, event, labels, assembly->release);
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
}

/* Where a hit outside the scope may be an idle one, it has to be told from the others too. */
static void emit_opening(struct code *code, const struct program_parts *parts,
			 const struct misses *misses, const struct kernel_event *event,
			 struct label scratchless, struct label end)
{
	bool counts_outside = parts->idle_hits && idle_hits_come_from_outside(parts->idle_hits);
	struct label outside = counts_outside ? code_label(code) : end;

	emit_counted_gate(code, misses, event, outside);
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

/* A program that returns 0 hides the hit from every perf event, other tools' too. */
static struct code *event_code(const struct programs *programs,
			       const struct dynamic_events *dynamic_events,
			       const struct misses *misses, const struct kernel_event *event)
{
	const struct program_parts *parts = &programs->parts;
	struct code *code = code_new();
	struct assembly assembly = {code, programs, code_label(code), code_label(code),
				    code_label(code)};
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
	emit_count(code, parts->scratchless, 0);
	emit_jump(code, end);

	code_place(code, assembly.send);
	emit_send(code, parts);
	code_place(code, assembly.release);
	emit_release_scratch(code, parts->scratch);
	code_place(code, end);
	emit_return(code, 1);
	return code;
}

bool programs_load(struct programs *programs, const struct dynamic_events *dynamic_events,
		   const struct misses *misses, GError **error)
{
	enum plan_kind kind = dynamic_events->plan->kind;

	for (unsigned i = 0; i < dynamic_events->events->len; i++) {
		struct kernel_event *event = dynamic_events->events->pdata[i];

		if (!event->probes->len)
			continue;

		owned(code) code = event_code(programs, dynamic_events, misses, event);
		event->program = program_load(code, event->name,
					      kind == PLAN_TRACEPOINT ? BPF_PROG_TYPE_TRACEPOINT
								      : BPF_PROG_TYPE_KPROBE,
					      programs->parts.compilation->is_sleepable, error);
		if (event->program < 0)
			return false;
	}
	g_clear_pointer(&programs->sites, g_ptr_array_unref);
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

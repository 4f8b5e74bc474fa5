/* The daemon's side: what `match` compares, arming, and the counts. */
#include "fs/engine/spans/spans.h"

#include "fs/engine/bpf/counters.h"
#include "fs/engine/spans/id_reuse.h"
#include "fs/engine/spans/internal.h"
#include "fs/engine/spans/start_time.h"

static struct spans_memory *memory_of(const struct spans *spans)
{
	return (struct spans_memory *)spans->memory->memory;
}

static bool is_tid(const struct plan *plan, unsigned pair)
{
	return g_str_equal(bare_name(plan->match[pair]), "tid");
}

/* The scheduler's tracepoints say "pid" for a thread's id. */
static bool is_thread_id(const struct plan *plan, unsigned pair)
{
	const struct site *site = plan->sites->pdata[0];

	return is_tid(plan, pair) ||
	       (plan->kind == PLAN_TRACEPOINT && g_str_equal(site->system, "sched") &&
		g_str_has_suffix(plan->match[pair], "pid"));
}

static enum match_kind kind_of(const struct plan *plan, unsigned pair)
{
	if (is_tid(plan, pair) && is_tid(plan->start, pair))
		return MATCH_THREAD;
	return is_thread_id(plan, pair) || is_thread_id(plan->start, pair) ? MATCH_THREAD_ID
									   : MATCH_VALUE;
}

static bool has_kind(const struct spans *spans, enum match_kind kind)
{
	for (unsigned i = 0; i < spans->match_count; i++)
		if (spans->kinds[i] == kind)
			return true;
	return false;
}

static bool is_in_go(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		if (site->role == SITE_HIT && !site->thread)
			return false;
	}
	return true;
}

static bool study_match(struct spans *spans, const struct engine *engine, GError **error)
{
	const struct plan *plan = spans->plan;

	spans->match_count = plan->match ? g_strv_length(plan->match) : 0;
	spans->kinds = g_new(enum match_kind, spans->match_count);
	for (unsigned i = 0; i < spans->match_count; i++)
		spans->kinds[i] = kind_of(plan, i);
	spans->is_by_goroutine = !spans->match_count && is_in_go(plan) && is_in_go(plan->start);
	spans->is_by_thread =
		spans->match_count ? has_kind(spans, MATCH_THREAD) : !spans->is_by_goroutine;
	spans->start_time = spans->is_by_thread ? start_time_offset(engine) : -1;
	if (!has_kind(spans, MATCH_THREAD_ID) || !id_reuse_suits(plan))
		return true;
	spans->id_reuse = id_reuse_new(error);
	return spans->id_reuse;
}

struct spans *spans_new(const struct engine *engine, const struct plan *plan, unsigned start_bytes,
			GError **error)
{
	unsigned record_bytes = (start_bytes + SPAN_BLOCK - 1) & -SPAN_BLOCK;
	owned(spans) spans = g_new0(struct spans, 1);

	spans->plan = plan;
	for (unsigned i = 0; i < G_N_ELEMENTS(spans->seeds); i++)
		spans->seeds[i] = (uint64_t)g_random_int() << 32 | g_random_int();
	if (!study_match(spans, engine, error) ||
	    !(spans->memory = map_new_shared("spans", sizeof(struct spans_memory), error)) ||
	    !(spans->table = span_table_new(record_bytes, engine->cpus, error)))
		return NULL;
	return g_steal_pointer(&spans);
}

void spans_free(struct spans *spans)
{
	g_clear_pointer(&spans->table, span_table_free);
	g_clear_pointer(&spans->memory, map_free);
	g_clear_pointer(&spans->id_reuse, id_reuse_free);
	g_free(spans->kinds);
	g_free(spans);
}

void spans_arm(struct spans *spans, bool on)
{
	memory_of(spans)->arming = on ? ++spans->last_arming : 0;
}

void spans_note_missed(struct spans *spans, uint64_t unnoticed)
{
	unnoticed += spans->id_reuse ? id_reuse_missed(spans->id_reuse) : 0;
	if (unnoticed > spans->unnoticed && memory_of(spans)->arming)
		spans_arm(spans, true);
	spans->unnoticed = unnoticed;
}

uint64_t spans_unpaired(const struct spans *spans)
{
	return counters_read(spans->table->unpaired, 0);
}

void spans_describe(const struct spans *spans, GPtrArray *lines)
{
	unsigned ways = span_table_ways(spans->table);

	g_ptr_array_add(lines, g_strdup_printf("open_spans %u at most", ways));
	if (spans->is_by_thread && spans->start_time < 0)
		g_ptr_array_add(
			lines, g_strdup("note a task's start_time was not found in this kernel, so "
					"a new thread can end the span of an old one with its id; "
					"please report its version"));
}

void emit_span_start(struct code *code, const struct spans *spans)
{
	code_comment(code, "keep the span's start");
	emit_span_put(code, spans->table);
}

void emit_span_end(struct code *code, const struct spans *spans, struct label unpaired)
{
	code_comment(code, "take the span's start");
	emit_span_take(code, spans->table, unpaired);
}

#include "fs/engine/compile/site_code.h"

#include "fs/engine/calls/calls.h"
#include "fs/engine/calls/graph.h"
#include "fs/engine/compile/value/values_code.h"
#include "fs/engine/ring/rings.h"
#include "fs/engine/spans/spans.h"
#include "fs/engine/stack/process_code.h"
#include "fs/engine/stack/stack_code.h"
#include "fs/engine/summary/count_code.h"
#include "fs/engine/unwind/walk_code.h"

/* Of the sites that begin calls, or of the others. */
static unsigned most_of_half(const struct plan *plan, bool is_beginning)
{
	unsigned most = 0;

	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		if ((site->role == SITE_CALL_BEGIN) == is_beginning)
			most = MAX(most, values_most_bytes(plan, site));
	}
	return (most + 7) & ~7U;
}

/* A long buffer gets what the other half of a call cannot use. */
unsigned room_for_values(const struct plan *plan, enum stack_kind stack, size_t bytes)
{
	size_t halves = plan_pairs_calls(plan) ? 2 : 1;
	size_t rest = halves * sizeof(struct record_header) + stack_most_bytes(plan, stack, false) +
		      (halves - 1) * stack_most_bytes(plan, stack, true);
	size_t room = bytes - MIN(rest, bytes);
	size_t each = room / halves;
	bool is_wide = has_long_buffers(plan);

	if (is_wide && halves > 1)
		each = room - MIN(each, MIN(most_of_half(plan, true), most_of_half(plan, false)));
	each = MIN(each & ~(sizeof(uint64_t) - 1), (size_t)scratch_value_bytes(is_wide));
	return each - (plan_is_graph(plan) ? MIN(each, sizeof(struct graph_mark)) : 0);
}

unsigned most_record_bytes(const struct compilation *compilation, enum stack_kind stack)
{
	const struct plan *plan = compilation->plan;
	unsigned values = MIN(most_of_half(plan, false), compilation->most_value_bytes);

	return sizeof(struct record_header) + values + stack_most_bytes(plan, stack, false);
}

static void emit_block(struct code *code, const struct program_parts *parts,
		       const struct site *site)
{
	emit_values(code, parts->compilation, site);
	emit_process(code, parts->engine, parts->compilation->plan, site);
}

/* Where the key needs no values, they are not read for an end that has no start. */
static void emit_paired_values(struct code *code, const struct program_parts *parts,
			       const struct site *site, struct label nothing)
{
	const struct plan *plan = parts->compilation->plan;
	bool key_has_values = plan->match && plan->match[0];

	if (key_has_values)
		emit_block(code, parts, site);
	emit_span_key(code, parts->spans, parts->compilation, site, nothing);
	if (plan->start)
		emit_span_end(code, parts->spans, nothing);
	if (!key_has_values)
		emit_block(code, parts, site);
}

static void emit_beginning(struct code *code, const struct program_parts *parts, unsigned index)
{
	const struct site *site = parts->compilation->plan->sites->pdata[index];

	emit_block(code, parts, site);
	emit_stack(code, parts->engine, parts->compilation, site, site_stack(site, parts->stack));
	emit_call_begin(code, parts->calls, index);
	if (site->graph)
		EMIT_SET_CONSTANT(code, begin_size, 0);
}

static void emit_event(struct code *code, const struct program_parts *parts, unsigned index,
		       enum filter_share *share, struct label nothing)
{
	const struct site *site = parts->compilation->plan->sites->pdata[index];

	if (site->role == SITE_CALL_END) /* its values can use what the beginning saved */
		emit_graph_end(code, parts->calls, index, nothing);
	if (parts->spans)
		emit_paired_values(code, parts, site, nothing);
	else
		emit_block(code, parts, site);
	if (parts->filter)
		*share = emit_filter(code, parts->filter, &parts->layout->sites[index],
				     parts->engine->clock_offset, nothing);
	emit_stack(code, parts->engine, parts->compilation, site, site_stack(site, parts->stack));
	if (site->role == SITE_CALL_WHOLE)
		EMIT_SET_CONSTANT(code, begin_size, 0);
}

/* In a graph it is done only where the function itself ends. */
static void emit_walk_if_wanted(struct code *code, const struct program_parts *parts)
{
	const struct plan *plan = parts->compilation->plan;

	if (!parts->unwinder)
		return;

	struct label unwanted = code_label(code);
	if (plan_is_graph(plan)) {
		EMIT_GET(code, R0, has_stack);
		emit_branch_constant(code, BPF_JEQ, R0, false, unwanted);
	}
	emit_unwind(code, parts->unwinder, plan->kind);
	code_place(code, unwanted);
}

void emit_send(struct code *code, const struct program_parts *parts)
{
	const struct plan *plan = parts->compilation->plan;

	emit_walk_if_wanted(code, parts);
	if (parts->spans && !plan->start) {
		emit_span_start(code, parts->spans);
		return;
	}

	struct label unsent = code_label(code);
	if (parts->counts)
		emit_counting(code, parts->counts, unsent);
	emit_append_begin(code, plan);
	emit_append_mark(code, plan);
	emit_output(code, parts->rings);
	code_place(code, unsent);
}

void emit_site_head(struct code *code, const struct program_parts *parts, unsigned index,
		    struct label idle)
{
	const struct site *site = parts->compilation->plan->sites->pdata[index];

	code_comment(code, "site %s", site->description);
	EMIT_SET_CONSTANT(code, header.site, (int32_t)index);
	emit_admit(code, parts->calls, index, idle);
	emit_graph_admit(code, parts->calls, index, idle);
}

enum filter_share emit_site_body(struct code *code, const struct program_parts *parts,
				 unsigned index, struct label nothing)
{
	const struct site *site = parts->compilation->plan->sites->pdata[index];
	enum filter_share share = FILTER_IN_DAEMON;

	if (parts->idle_hits && !site_guards_loop(site->role) && site->graph != GRAPH_CALLEE)
		EMIT_SET_CONSTANT(code, use, HIT_OF_CALL);
	if (site->role == SITE_CALL_BEGIN)
		emit_beginning(code, parts, index);
	else if (site_sends(site))
		emit_event(code, parts, index, &share, nothing);
	if (site->graph && site_sends(site)) {
		EMIT_SET_CONSTANT(code, use, HIT_OF_CALL);
		EMIT_SET_CONSTANT(code, has_stack, site_shows_stack(site));
	}
	return share;
}

/*
 * A span runs from a hit of one plan, its start, to a hit of another with the same key. The start's
 * programs keep their record in a table, and the end's take it from there.
 *
 * An end must never get a start that a hit in between would have replaced or taken. So whatever may
 * have hidden such a hit voids the open spans. They stay in the table, and count as unpaired when
 * they leave it.
 */
#pragma once

#include "fs/engine/compile/value/compilation.h"
#include "fs/engine/spans/table.h"
#include "resolver/plan/plan.h"

static inline size_t span_most_start_bytes(bool is_wide)
{
	return scratch_begin_bytes(is_wide) & -SPAN_BLOCK;
}

/* For a plan with a start, whose largest record has `start_bytes`. Borrows the first two. Waits. */
struct spans *spans_new(const struct engine *engine, const struct plan *plan, unsigned start_bytes,
			GError **error);
void spans_free(struct spans *spans);
DEFINE_OWNED(spans, spans_free)

/* Call it after the programs of both points are attached, and before any is detached. */
void spans_arm(struct spans *spans, bool on);

/* Voids all open spans if the count of the hits that no program has noticed has grown. */
void spans_note_missed(struct spans *spans, uint64_t unnoticed);

/* The starts so far that were replaced, evicted or voided, and the ends that found none. */
uint64_t spans_unpaired(const struct spans *spans);

/* Adds lines for `info`. */
void spans_describe(const struct spans *spans, GPtrArray *lines);

/* How many instructions the verifier walks in the loops of a site's code, at most. */
unsigned span_loop_length(const struct spans *spans, const struct plan *plan,
			  const struct site *site);

/*
 * At a site of either plan, once the scratch has the values that `match` names: sets its `span`.
 * Jumps if the hit can be part of no span.
 */
void emit_span_key(struct code *code, const struct spans *spans,
		   const struct compilation *compilation, const struct site *site,
		   struct label nothing);

/* After that at a start, in place of sending the scratch's record: keeps it. */
void emit_span_start(struct code *code, const struct spans *spans);

/* After that at an end: takes the start's record into `begin` and sets `begin_size`, or jumps. */
void emit_span_end(struct code *code, const struct spans *spans, struct label unpaired);

/*
 * For a hit of the current thread that was not handled: voids the spans that it may have been part
 * of. Needs neither CONTEXT nor scratch.
 */
void emit_span_missed(struct code *code, const struct spans *spans);

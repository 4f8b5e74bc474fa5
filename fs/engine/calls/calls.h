/*
 * A hit is not always an event. A call is two hits, which have to be paired. A function that starts
 * with a loop passes its entry again on each round. One that ends in a tail call returns where its
 * callee does, and so do the callee's other callers. The code from this folder tells these cases
 * apart, in the kernel.
 */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/compile/value/compilation.h"
#include "fs/stack/stack.h"

/* What a site takes of the probe's stack. */
static inline enum stack_kind site_stack(const struct site *site, enum stack_kind stack)
{
	return site->graph == GRAPH_CALLEE ? STACK_NONE : stack;
}

/* Whether the record that it sends has that. */
static inline bool site_shows_stack(const struct site *site)
{
	return site->graph != GRAPH_CALLEE && site->role != SITE_CALL_BEGIN;
}

/* For any plan; one that needs none of this gets no code. Borrows the first two. */
struct calls *calls_new(struct engine *engine, const struct compilation *compilation,
			enum stack_kind stack, GError **error);
void calls_free(struct calls *calls);
DEFINE_OWNED(calls, calls_free)

/*
 * Sites are switched one at a time, so a hit is not believed meanwhile. Call this after the
 * programs are attached, and before they are detached. Waits.
 */
void calls_arm(struct calls *calls, bool on);

/*
 * The first thing at each site, once the scratch has the header. Does the bookkeeping of loops and
 * tail calls, and tests the site's condition. Jumps to `idle` if the hit belongs to no call of the
 * site's function. Otherwise an auxiliary site has nothing more to do.
 */
void emit_admit(struct code *code, const struct calls *calls, unsigned index, struct label idle);

/* At a SITE_CALL_BEGIN, in place of sending the scratch's record: keeps it. */
void emit_call_begin(struct code *code, const struct calls *calls, unsigned index);

/* At a SITE_CALL_END: takes that record into `begin` and sets `begin_size`, or else jumps. */
void emit_call_end(struct code *code, const struct calls *calls, unsigned index,
		   struct label unpaired);

/* Adds `begin` to the scratch's record, if the hit has one. Keeps R8, R9 and `work`. */
void emit_append_begin(struct code *code, const struct plan *plan);

/* The calls so far that there was no room to keep. */
uint64_t calls_missed(struct calls *calls);

/* The halves so far that found no other, apart from those of missed calls. Waits. */
uint64_t calls_unpaired(struct calls *calls);

/*
 * A graph's callees are probed in every thread, but only their calls within an outermost one may
 * send anything. So a map has the threads that are in such a call, and each beginning looks there
 * first. An end needs no look, since it finds no beginning otherwise.
 *
 * What these add for a site or a plan of a graph fills in the scratch's
 * `graph`.
 */
#pragma once

#include "fs/engine/calls/calls.h"

/* After emit_admit. Jumps to `idle` with the beginning of a call that is in no tree. */
void emit_graph_admit(struct code *code, const struct calls *calls, unsigned index,
		      struct label idle);

/* emit_call_end, for any plan, and then what a graph adds. */
void emit_graph_end(struct code *code, const struct calls *calls, unsigned index,
		    struct label unpaired);

/* Makes that the last part of the scratch's record. */
void emit_append_mark(struct code *code, const struct plan *plan);

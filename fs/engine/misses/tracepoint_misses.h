/*
 * The kernel does not skip a raw tracepoint's program for the sake of another. So one that only
 * counts sees all of a tracepoint's hits, and whose they are.
 */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/engine/scope/gate.h"
#include "fs/engine/spans/spans.h"

/* Borrows all. If there are `spans`, a hit whose program was skipped voids them. */
struct tracepoint_misses *tracepoint_misses_new(const struct dynamic_events *dynamic_events,
						const struct gate *gate, const struct spans *spans,
						GError **error);
void tracepoint_misses_free(struct tracepoint_misses *misses);
DEFINE_OWNED(tracepoint_misses, tracepoint_misses_free)

/* As `emit_counted_gate`. */
void emit_tracepoint_run(struct code *code, const struct tracepoint_misses *misses,
			 const struct kernel_event *event, struct label outside);

/* The programs must be attached from the start to the stop. */
bool tracepoint_misses_start(struct tracepoint_misses *misses, GError **error);
void tracepoint_misses_stop(struct tracepoint_misses *misses);

/* At least so many since the start. */
uint64_t tracepoint_misses_count(const struct tracepoint_misses *misses);

/* Whether each of its events has a raw program. */
bool tracepoint_misses_are_noticed(const struct tracepoint_misses *misses);

/*
 * The kernel skips the program of a kprobe or a tracepoint while another is running on that CPU,
 * and need not say so. This counts the hits in another way, and takes the program's runs from that.
 * Where the two cannot be read at one instant, the count errs on the low side.
 */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/engine/scope/gate.h"
#include "fs/engine/spans/spans.h"

/* For any plan. Borrows all. `spans` may be NULL. */
struct misses *misses_new(const struct dynamic_events *dynamic_events, const struct gate *gate,
			  const struct spans *spans, bool walks_user_stack, GError **error);
void misses_free(struct misses *misses);
DEFINE_OWNED(misses, misses_free)

/* The first thing that the event's program does once it has CONTEXT: `emit_gate`, and a count. */
void emit_counted_gate(struct code *code, const struct misses *misses,
		       const struct kernel_event *event, struct label outside);

/* Call it after the programs are attached, and before they are detached. Waits. */
bool misses_arm(struct misses *misses, bool on, GError **error);

/* Over all the time that it was armed. It never goes back. Waits. */
uint64_t misses_count(struct misses *misses);

/* Whether a program voids the spans at each of those. */
bool misses_are_noticed(const struct misses *misses);

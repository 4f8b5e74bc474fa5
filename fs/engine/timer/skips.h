/*
 * The kernel skips a timer's program while that of a kprobe or a tracepoint, or a system call on a
 * map, is under way on the CPU, and counts that nowhere. It does not skip a raw tracepoint's. So
 * the timer's program leaves a mark, and one on hrtimer_expire_exit looks for it after each tick.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/common/perf_open.h"
#include "fs/engine/common/state.h"

/* Puts into the attributes of the timer's events what they will be known by. */
struct skips *skips_new(const struct engine *engine, struct perf_event_attr *attributes,
			GError **error);
void skips_free(struct skips *skips);

/* For the timer's program. Keeps R6 to R9. */
void emit_mark_run(struct code *code, const struct skips *skips);

/* Begins the other program. Goes on only after a tick that was skipped on a busy CPU. */
void emit_unless_skipped(struct code *code, const struct skips *skips, struct label target);

/* Call the first before the events are started, and the second after they are closed. They wait. */
bool skips_attach(struct skips *skips, int program, GError **error);
void skips_detach(struct skips *skips);

/* Whether the marks pile up, so that no skip can be seen. */
bool skips_go_unseen(const struct skips *skips);

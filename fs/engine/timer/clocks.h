/* The perf events that run a timer's program: a cpu-clock for each CPU, or for each thread. */
#pragma once

#include "fs/engine/common/perf_open.h"
#include "fs/engine/common/state.h"
#include "fs/system/scope.h"

/*
 * They start stopped. With a `process`, which may be NULL, only its scope's threads have them.
 * Borrows the program and the scope.
 */
struct clocks *clocks_open(const struct engine *engine, const struct perf_event_attr *attributes,
			   int program, const struct scope *process, GError **error);
void clocks_close(struct clocks *clocks);
DEFINE_OWNED(clocks, clocks_close)

bool clocks_start(const struct clocks *clocks, GError **error);

/* Starts one on each CPU that has come online. Waits. */
void clocks_follow_cpus(struct clocks *clocks);

/* Why some CPU or thread may have none, or NULL. */
const char *clocks_fault(const struct clocks *clocks);

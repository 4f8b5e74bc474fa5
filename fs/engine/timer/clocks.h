/*
 * The perf events that run a timer's program: a cpu-clock for each CPU, whatever the scope. One for
 * each thread would first tick after a whole period of its time, and so miss the short-lived ones.
 */
#pragma once

#include "fs/engine/common/perf_open.h"
#include "fs/engine/common/state.h"

/* They start stopped. Borrows the program. */
struct clocks *clocks_open(const struct engine *engine, const struct perf_event_attr *attributes,
			   int program, GError **error);
void clocks_close(struct clocks *clocks);
DEFINE_OWNED(clocks, clocks_close)

bool clocks_start(const struct clocks *clocks, GError **error);

/* Starts one on each CPU that has come online. Waits. */
void clocks_follow_cpus(struct clocks *clocks);

/* Why some CPU may have none, or NULL. */
const char *clocks_fault(const struct clocks *clocks);

/*
 * Captures through perf_event_open. On each CPU a dummy event owns the ring and reports forks,
 * names and mappings; the probe's events write to it, once for each thread in scope.
 */
#pragma once

#include "fs/engine/capture/kind.h"
#include "fs/stack/stack.h"

/* Sets `*capture` at once, so that a failure is undone like a removal. */
bool perf_capture_open(struct capture **capture, const struct capture *common,
		       enum stack_kind stack, struct resolver *resolver, GError **error);

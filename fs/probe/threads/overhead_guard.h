/*
 * Some sites are also hit when their function is not being called, such as an entry that is the
 * head of a loop. Each hit traps, so the target can slow to a crawl without a single event to show
 * why. The overhead guard is a thread that keeps the cost of such hits, over all probes, within
 * `max_overhead`. It takes the costliest sites out, and tells the probe's readers.
 */
#pragma once

#include "fs/probe/state/internal.h"

struct overhead_guard *overhead_guard_new(struct probe_set *set, GError **error);
void overhead_guard_free(struct overhead_guard *guard);

GThread *overhead_guard_start(struct overhead_guard *guard);

/* A probe that can have such hits is new, or has been hit. Takes no lock. */
void overhead_guard_wake(struct overhead_guard *guard);

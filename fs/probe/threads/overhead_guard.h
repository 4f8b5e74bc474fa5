/*
 * Some sites are also hit when their function is not being called, such as an entry that is the
 * head of a loop. Each hit traps, so the target can slow to a crawl without a single event to show
 * why. The overhead guard is a thread that keeps the cost of such hits, over all probes, within
 * `max_overhead`. It takes the costliest sites out, and tells the probe's readers.
 */
#pragma once

#include "fs/probe/state/internal.h"

GThread *overhead_guard_start(struct probe_set *set);

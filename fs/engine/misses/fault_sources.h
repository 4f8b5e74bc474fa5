/*
 * Before Linux 5.14, a page fault in a kprobe's handler counts as a miss of every kprobe at that
 * address, although the hit is recorded. So there the kernel's count is believed only while none of
 * this process's probes in that function reads memory.
 */
#pragma once

#include "fs/engine/attach/dynamic_events.h"

#define FIRST_EPOCH 1

/*
 * Notes those of the events' probes that can fault, until they are removed. NULL on a kernel that
 * counts no faults. Safe to use from any thread.
 */
struct fault_sources *fault_sources_add(const struct dynamic_events *dynamic_events,
					bool walks_user_stack);
void fault_sources_remove(struct fault_sources *sources);

/*
 * 0 while a probe in the site's function can fault. Otherwise equal only if none could meanwhile.
 */
uint64_t fault_sources_epoch(const struct site *site);

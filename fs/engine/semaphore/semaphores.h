/*
 * A program evaluates an SDT marker's arguments only while the marker's semaphore, a counter in its
 * data, is above 0. The kernel raises that when it sets the breakpoint. But in a file linked by lld
 * or mold, it counts in the wrong place for a process that is just loading the file (see
 * resolver/target/semaphore.h).
 *
 * So such a marker's uprobe goes without its semaphore, which is tied instead to a second uprobe at
 * a spare place, where nothing ever runs (spares.h). This file hears of new processes and mappings
 * (sideband_thread.h), waits until the loader has finished in each (loaded.h), and then opens a
 * perf event that confines the second uprobe to that process. The counting is still the kernel's,
 * so it lowers the semaphores when the events are closed, however the daemon ends.
 *
 * Markers that a process passes before then are missed, and the readers are told so (gaps.h).
 */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/engine/semaphore/gaps.h"
#include "fs/system/scope.h"

struct semaphores;

/*
 * Both wait on the kernel, and may give notices. `*raised` stays NULL for a plan that has no spare
 * places. Borrows the events and the scope, which may be NULL.
 */
bool semaphores_raise(struct semaphores **raised, const struct dynamic_events *dynamic_events,
		      const struct scope *scope, const struct notifier *notifier, GError **error);
void semaphores_lower(struct semaphores *semaphores);

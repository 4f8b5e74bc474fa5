/*
 * Raises the semaphores that the kernel would miscount while a process loads their file (see
 * resolver/target/semaphore.h). Each is tied to a uprobe at its spare place, which nothing ever
 * runs. A perf event confines that uprobe to one process, and is opened once the loader has
 * finished there. So the counting is still the kernel's, and it lowers them when the events are
 * closed, however the daemon ends.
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

/*
 * Raises the semaphores that the kernel would miscount while a process loads their file (see
 * resolver/target/semaphore.h). Each is tied to a uprobe at its spare place, which nothing ever
 * runs. A perf event confines that uprobe to one process, and is opened once the loader has
 * finished there. So the counting is still the kernel's, and it lowers them when the events are
 * closed, however the daemon ends.
 */
#pragma once

#include "fs/engine/capture.h"

/*
 * Both wait on the kernel, and may give notices. They set and clear `capture->semaphores`, which
 * stays NULL for a plan that has no spare places.
 */
bool semaphores_raise(struct capture *capture, GError **error);
void semaphores_lower(struct capture *capture);

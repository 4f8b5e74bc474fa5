/*
 * The kernel finds a uprobe's inode by its path whenever its event is opened anew, and after a
 * copy-up overlayfs leads it to the copy. A process in scope still runs the original. So for such a
 * process the events stay open while the probe is off, on behalf of the supervisor alone.
 */
#pragma once

#include "fs/engine/attach/perf_events.h"
#include "fs/system/scope.h"

/* Sets `*pin` if there is need, even when it refuses; free that before the events. Waits. */
bool inode_pin(struct perf_events **pin, const struct dynamic_events *dynamic_events,
	       const struct scope *scope, GError **error);

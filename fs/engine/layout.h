/* Compiles the kernel's description of an event's records into slots. */
#pragma once

#include "fs/engine/dynamic_events.h"

/* Fills in the event's id and the layouts of `sites`, the indices of its installed sites. */
bool layout_compile(struct dynamic_events *dynamic_events, struct kernel_event *event,
		    const GArray *sites, GError **error);

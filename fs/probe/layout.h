/* Compiles the kernel's description of an event's records into slots. */
#pragma once

#include "fs/probe/definition.h"

/* Fills in the event's id and the layouts of `sites`, the indices of its installed sites. */
bool layout_compile(struct definition *definition, struct kernel_event *event, const GArray *sites,
		    GError **error);

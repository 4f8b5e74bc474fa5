/* Compiles the kernel's description of an event's records into slots. */
#pragma once

#include "fs/engine/common/tracefs.h"
#include "fs/engine/compile/kernel_event.h"
#include "fs/engine/compile/lower.h"

/* Fills in the event's id, and the entries of `layouts` for the sites that it has. */
bool layout_compile(const struct tracefs *tracefs, const struct lowered_plan *lowered,
		    struct kernel_event *event, struct layout *layouts, GError **error);

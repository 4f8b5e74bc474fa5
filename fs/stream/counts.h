/* Moves what the kernel has counted for a source into a summary. */
#pragma once

#include "fs/stream/event_source.h"
#include "fs/summary/summary.h"

/* The last of the three steps that engine.h describes. */
void counts_take(struct event_source *source, struct summary *summary);

/*
 * The overhead guard: a thread that keeps the cost of hits that give no event, over all probes,
 * within `max_overhead`. It takes the costliest sites out, and tells the probe's readers.
 */
#pragma once

#include "fs/tree/tree.h"

struct overhead *overhead_new(struct tree *tree);
void overhead_free(struct overhead *overhead);
void overhead_run(struct overhead *overhead);
void overhead_stop(struct overhead *overhead);

/* A probe that can have such hits is new, or has been hit. */
void overhead_rouse(struct overhead *overhead);

#pragma once

#include "fs/engine/tracer.h"

/*
 * What one hit of a uprobe costs its target, in ns. That differs tenfold between machines, so the
 * first call times a probe on a function of the daemon's own. Waits on the kernel.
 */
uint64_t uprobe_hit_cost(struct tracer *tracer);

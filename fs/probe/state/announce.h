/*
 * Any thread may add to a probe's stream. It then has to tell the readers that wait, and the pump,
 * which may have gone to sleep on the belief that the probe needs nothing.
 */
#pragma once

#include "fs/probe/state/internal.h"

/*
 * The usual time between two turns of the pump, in ns: short enough for a live feel, and long
 * enough that a reader who probes its own output gets a trickle.
 */
#define PUMP_INTERVAL UINT64_C(12000000)

/* These three need the probe's lock. */

/* The stream has changed. */
void probe_announce(struct probe *probe);

/* Takes in all that has happened, and announces it. */
void probe_catch_up(struct probe *probe);

/* A reader wants more, or the pump has other cause to look at the probe. */
void probe_wake_pump(struct probe *probe);

/* The same for the timeline. */
void wake_pump(struct probe_set *set);

/*
 * Wakeup events let a probe in the kernel wake the daemon. Its own events cannot: the signal is
 * sent from an interrupt, which might hit the probe and so interrupt its CPU for ever. A wakeup
 * event is a second event on the same site, for all processes, that the kernel switches off once it
 * has signalled.
 */
#pragma once

#include "fs/engine/attach/dynamic_events.h"

/* Adds a descriptor to `wakeup_events` for each of the dynamic events. They start disabled. */
bool wakeup_events_add(GArray *wakeup_events, const struct dynamic_events *dynamic_events, int cpu,
		       int signal, GError **error);

/* Each call with `on` allows one more signal. */
bool wakeup_events_enable(const GArray *wakeup_events, bool on);

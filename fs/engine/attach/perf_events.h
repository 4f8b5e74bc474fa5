/*
 * The perf events that keep a plan's breakpoints in. The supervisor opens and closes them, and the
 * lease closes them all if the file is about to be written.
 */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/engine/common/perf_open.h"

/* Borrows the events. */
struct perf_events *perf_events_new(const struct dynamic_events *dynamic_events);
void perf_events_free(struct perf_events *perf_events);

/* As perf_event_open: returns a descriptor, which the set keeps, or -1 with errno set. */
int perf_events_add(struct perf_events *perf_events, const struct perf_event_attr *attributes,
		    pid_t thread, int cpu);

/*
 * Attaches the event's program through one of its descriptors. It then runs at every hit of the
 * event, on any CPU and in any thread, so once is enough.
 */
bool perf_events_run(const struct perf_events *perf_events, int descriptor,
		     const struct kernel_event *event, GError **error);

/* perf_event_open(2), for which the C library has no function. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

/* Returns a descriptor that is closed on exec, or -1 with errno set. */
int perf_open(struct perf_event_attr *event, pid_t target, int cpu, unsigned long flags);

/* For an event of tracefs. It takes no samples, which stops neither breakpoints nor programs. */
struct perf_event_attr perf_event_disabled(unsigned id);

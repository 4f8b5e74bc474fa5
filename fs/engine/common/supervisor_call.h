/*
 * Some of the kernel's work goes wrong if the process that asked for it is killed meanwhile. Making
 * a trace instance logs a warning, which some machines make a panic, and switching a uprobe leaves
 * its breakpoints in running programs for good. So the daemon has its supervisor ask for these,
 * which does not die with it. Should the supervisor have gone, the daemon asks by itself.
 */
#pragma once

#include "fs/engine/common/tracefs.h"
#include "fs/system/lease.h"

#include <linux/perf_event.h>
#include <sys/types.h>

struct supervisor_link {
	const struct tracefs *tracefs;
	pid_t pid;
	int socket;  /* of the kind SOCK_SEQPACKET */
	GMutex lock; /* held from a request to its answer */
};

/*
 * Each of these is one piece of a batch, and sets errno on failure. Paths are within tracefs.
 * `lease` is on the file that an event probes, or NULL; once it is broken, nothing is switched on
 * or opened.
 */
bool supervisor_make_folder(struct supervisor_link *supervisor, const char *path);
bool supervisor_switch(struct supervisor_link *supervisor, struct lease *lease, const char *path,
		       bool on);

/* `events` holds descriptors. It grows and shrinks under the lease's lock. */
int supervisor_add_event(struct supervisor_link *supervisor, struct lease *lease, GArray *events,
			 const struct perf_event_attr *event, pid_t target, int cpu,
			 unsigned long flags);
void supervisor_close_events(struct supervisor_link *supervisor, struct lease *lease,
			     GArray *events);

/*
 * The other end: serves one request, or returns false if there will be no more. `held` is its copy
 * of the latest descriptor that went either way, or -1; it is kept until the next request.
 */
bool supervisor_serve(const struct tracefs *tracefs, int socket, int *held);

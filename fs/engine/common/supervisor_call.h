/*
 * If a process is killed while the kernel switches a uprobe for it, the breakpoints stay in running
 * programs for good. So the daemon has its supervisor open and close their perf events, which does
 * not die with it. Should the supervisor have gone, the daemon does so itself.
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
 * These work in pieces of a batch. `events` holds descriptors, and grows and shrinks under the
 * lock of `lease`, which is on the file that they probe, or NULL. Once that is broken, nothing is
 * opened. The first returns the new descriptor, or -1 with errno set.
 */
int supervisor_add_event(struct supervisor_link *supervisor, struct lease *lease, GArray *events,
			 const struct perf_event_attr *event, pid_t thread, int cpu);
void supervisor_close_events(struct supervisor_link *supervisor, struct lease *lease,
			     GArray *events);

/*
 * The other end: serves one request, or returns false if there will be no more. `held` is its copy
 * of the latest descriptor that went either way, or -1; it is kept until the next request.
 */
bool supervisor_serve(int socket, int *held);

/* Waits for the events that this process is still closing, which its exit would interrupt. */
void supervisor_finish(void);

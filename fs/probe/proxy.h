/*
 * Some of the kernel's work goes wrong if the process that asked for it is killed meanwhile. Making
 * a trace instance logs a warning, which some machines make a panic, and switching a uprobe leaves
 * its breakpoints in running programs for good. So the daemon has its supervisor ask for these,
 * which does not die with it. Should the supervisor have gone, the daemon asks by itself.
 */
#pragma once

#include "fs/probe/lease.h"
#include "fs/probe/tracefs.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* Also the name by which its hits are left out, where its pid cannot be known. */
#define SUPERVISOR_COMM "probefs-guard"

struct proxy {
	const struct tracefs *tracefs;
	pid_t pid;
	int socket;  /* of the kind SOCK_SEQPACKET */
	GMutex lock; /* held from a request to its answer */
};

/*
 * Each of these is one piece of a job, and sets errno on failure. Paths are within tracefs. `lease`
 * is on the file that an event probes, or NULL; once it is broken, nothing is switched on or
 * opened.
 */
bool proxy_make_folder(struct proxy *proxy, const char *path);
bool proxy_switch(struct proxy *proxy, struct lease *lease, const char *path, bool on);

/* `events` holds descriptors. It grows and shrinks under the lease's lock. */
int proxy_add_event(struct proxy *proxy, struct lease *lease, GArray *events,
		    const struct perf_event_attr *event, pid_t target, int cpu,
		    unsigned long flags);
void proxy_close_events(struct proxy *proxy, struct lease *lease, GArray *events);

/*
 * The other end: serves one request, or returns false if there will be no more. `held` is its copy
 * of the latest descriptor that went either way, or -1; it is kept until the next request.
 */
bool proxy_serve(const struct tracefs *tracefs, int socket, int *held);

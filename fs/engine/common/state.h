/* What all the captures of one mount share. */
#pragma once

#include "fs/engine/common/supervisor_call.h"

struct engine {
	/* These do not change while there are captures. */
	struct tracefs *tracefs;
	struct supervisor_link supervisor;
	struct sideband_thread *sideband_thread;
	unsigned cpus;	 /* that are or could be online */
	size_t buffer;	 /* bytes per CPU asked for, or 0 for a share of `memory` */
	size_t memory;	 /* for all rings together */
	GArray *threads; /* pid_t: probefs's own */
	char *not_own;	 /* a kernel filter that rejects their hits */

	/* The kernel's records know nothing of the daemon's namespaces. */
	bool in_pid_namespace;
	int64_t clock_offset; /* record_clock less the kernel's own CLOCK_MONOTONIC */

	/*
	 * To delete an event, the kernel visits each event of each instance. So once this is set,
	 * events are left to the last sweep, which comes when no instance is left.
	 */
	_Atomic bool is_closing;

	GMutex lock; /* guards the rest */
	size_t memory_used;
	struct instance *spare;
};

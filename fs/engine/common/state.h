/* What all the captures of one mount share. */
#pragma once

#include "fs/engine/bpf/features.h"
#include "fs/engine/common/supervisor_call.h"

/* What the captures have taken of the budget for rings. */
struct ring_usage {
	unsigned captures;
	unsigned rings;
	size_t bytes;
};

struct engine {
	/* These do not change while there are captures. */
	struct tracefs *tracefs;
	struct features features;
	struct supervisor_link supervisor;
	struct sideband_thread *sideband_thread;
	struct sweeper *sweeper;
	struct own *own;
	int idle_bells;	      /* an epoll set, for the overhead guard */
	unsigned cpus;	      /* that are or could be online */
	size_t buffer;	      /* bytes per CPU asked for, or 0 for a share of `memory` */
	size_t memory;	      /* for all rings together */
	bool uretprobes_kill; /* a process under seccomp */

	/* The kernel's records know nothing of the daemon's namespaces. */
	bool in_pid_namespace;
	struct task_layout *task_layout; /* NULL unless it is in one */
	int64_t clock_offset;		 /* record_clock less the kernel's own CLOCK_MONOTONIC */

	GMutex lock; /* guards these */
	struct ring_usage ring_usage;
	struct scratch_pool *kernel_scratch[2]; /* by whether it is wide; NULL until it is needed */
	struct scratch_pool *uprobe_scratch[2];
	struct parent_layout *parent_layout;
	struct cgroup_layout *cgroup_layout;
	int thread_pointer_offset; /* in a task; 0 until it is needed */

	GMutex unwinder_lock; /* guards the rest, and is held through their trials */
	struct user_layout *user_layout;
	struct unwinder *unwinder; /* NULL while no probe takes user stacks */
};

/*
 * BPF's helpers give the ids of the current task only: the host's, or those in the task's own pid
 * namespace. This reads from the kernel's memory the id that the daemon knows any task by. Where
 * that is kept is found by trial on a thread of the daemon, so no BTF is needed.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/common/state.h"

struct kernel_reader;

struct task_layout {
	int group_leader; /* these two are offsets in struct task_struct */
	int thread_pid;
	int upid;	    /* in struct pid: of the entry for the daemon's namespace */
	unsigned level;	    /* of that namespace, 0 being the host's */
	uint64_t namespace; /* its address */
};

/* Returns it in new memory. */
struct task_layout *task_layout_find(GError **error);

/* For other trials: a thread's id in its pid namespace of that level, if it has one. */
uint32_t task_id_at_level(struct kernel_reader *reader, const struct task_layout *layout,
			  uint64_t task, unsigned level);

/*
 * These leave in R0 an id in the daemon's pid namespace, or 0 for a task that has none there. They
 * keep R6 to R9, and spoil the top 24 bytes of the stack.
 */

/* Of the thread whose struct task_struct is at R0. */
void emit_id_of_task(struct code *code, const struct task_layout *layout);

/* The same, but the host's id. */
void emit_host_id_of_task(struct code *code, const struct task_layout *layout);

/* Of the current process, and of the current thread. */
void emit_local_pid(struct code *code, const struct engine *engine);
void emit_local_tid(struct code *code, const struct engine *engine);

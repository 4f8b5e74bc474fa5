/*
 * Where the kernel keeps what unwinding needs of a thread's program: its registers while it is in
 * the kernel, the top of its stack, and the return addresses that uretprobes have replaced. Each
 * is found by trial on a thread of the daemon, so no BTF is needed.
 */
#pragma once

#include "fs/engine/task/return_instances.h"

struct user_layout {
	int mm; /* these three are offsets in struct task_struct */
	int kernel_stack;
	int thread_pointer; /* 0 where that is one of the registers */
	int start_stack;    /* in struct mm_struct */
	int registers;	    /* in the kernel's stack: the program's struct pt_regs */
	struct return_layout returns;
};

/* Returns it in new memory. Waits. */
struct user_layout *user_layout_find(struct engine *engine, GError **error);

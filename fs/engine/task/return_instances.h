/*
 * A uretprobe, whichever tool has set it, replaces a return address with that of a trampoline. The
 * kernel keeps the true one in a list, `current->utask->return_instances`, innermost first.
 */
#pragma once

#include "fs/engine/common/state.h"

#define MOST_RETURN_INSTANCES 64 /* the kernel's limit for a thread */

struct kernel_reader;

/* The members of struct return_instance from `stack` on, which have stayed as they are. */
struct return_instance {
	uint64_t stack; /* the stack pointer at the function's entry */
	uint64_t address;
	uint64_t flags;
	uint64_t next;
};

struct return_layout {
	int utask; /* in struct task_struct; 0 if no trial could be made */
	int first; /* in struct uprobe_task */
	int stack; /* in the kernel's struct return_instance */
};

/* Sets a uretprobe on the daemon's own code, where that is safe. `reader` is this thread's. Waits.
 */
bool return_layout_find(struct engine *engine, struct kernel_reader *reader,
			struct return_layout *layout, GError **error);

/*
 * At a uprobe the kernel runs a program only in the processes that have a perf event for it. At a
 * uretprobe it does not ask, so the program also runs wherever another probe has hooked the return.
 * It then has to ask by itself, and looks through the current thread's list of perf events. That
 * needs no word of forks and exits, and so costs other processes nothing.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/common/state.h"

/* Where that list is. All are offsets. */
struct event_list {
	int context;	/* in struct task_struct: the pointer to a struct perf_event_context */
	int head;	/* in that */
	int attributes; /* from an event's place in the list to its struct perf_event_attr */
};

/* Finds it by trial, once. Leaves zeros if this kernel keeps it in no way that is known. */
bool event_list_find(struct event_list *list, GError **error);

/*
 * Jumps unless the thread has a perf event for the tracefs event. `usual` is a process that has
 * been given one, and is spared the search. Keeps R6 and R7.
 */
void emit_unless_event_held(struct code *code, const struct engine *engine,
			    const struct event_list *list, unsigned event_id, pid_t usual,
			    struct label target);

/*
 * The kernel counts a user stack by its addresses, and the daemon names only its first hit. That
 * name is wrong for later hits if other code has come to lie there: after dlclose and dlopen, an
 * exec, or in a new process with the same pid. This finds out when.
 */
#pragma once

#include "fs/stack/stack.h"

struct watched_stacks *watched_stacks_new(void);
void watched_stacks_free(struct watched_stacks *watched);

/* The tasks are as they were at its hit. `id` is the caller's, and not yet in use. */
void watched_stacks_add(struct watched_stacks *watched, struct tasks *tasks, uint32_t id,
			const struct call_chain *chain);

/* For one that was added while they looked back to `time`: the tasks are at the present again. */
void watched_stacks_catch_up(struct watched_stacks *watched, struct tasks *tasks, uint32_t id,
			     pid_t pid, uint64_t time);

void watched_stacks_remove(struct watched_stacks *watched, uint32_t first_id, uint32_t ids);

/* The tasks have just heard of new code in that process, from `start` to before `end`. */
void watched_stacks_check(struct watched_stacks *watched, struct tasks *tasks, pid_t pid,
			  uint64_t start, uint64_t end, uint64_t time);

bool watched_stacks_had_changed(const struct watched_stacks *watched, uint32_t id, uint64_t time);

/* Puts a hit's user frames together, from its record and from the copy of its stack. */
#pragma once

#include "fs/engine/unwind/unwinder.h"
#include "fs/stack/stack.h"

struct user_frames {
	uint64_t addresses[MOST_USER_FRAMES];
	struct address_list list; /* of those */
	bool had_wrong_rule;	  /* which has been removed from the cache */
};

/*
 * Ends the stack at a frame for which the program has used a wrong rule. The tasks are as they were
 * at the hit. Can wait for the unwinder.
 */
void user_frames_read(struct user_frames *frames, const struct unwinder *unwinder,
		      const struct stack_header *stack, struct tasks *tasks, pid_t pid);

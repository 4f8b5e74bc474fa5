/*
 * The copies of stacks, from their ring until the frames that were found in them are asked for.
 * Unwinding one can wait for a parser while a busy thread sends thousands more, so a thread of its
 * own moves them from the ring to the heap. Safe to use from any thread.
 */
#pragma once

#include "fs/engine/ring/ring.h"
#include "fs/engine/unwind/shared.h"

struct hit_copy {
	struct walk walk;
	struct stack_copy stack;
	uint64_t position; /* in the ring: where its latest piece ended */
	size_t bytes;
};

/* The frames that a hit's record lacks. */
struct outer_frames {
	uint64_t copy;
	unsigned length;
	uint64_t addresses[];
};

struct stack_copies *stack_copies_new(GError **error);
void stack_copies_free(struct stack_copies *copies);

const struct ring *stack_copies_ring(const struct stack_copies *copies);

/* Waits for the oldest that has not been unwound. NULL once they have been stopped. */
struct hit_copy *stack_copies_next(struct stack_copies *copies);
void stack_copies_stop(struct stack_copies *copies);

/* Frees that one, and takes its frames, which are a g_atomic_rc_box. */
void stack_copies_finish(struct stack_copies *copies, struct outer_frames *frames);

/* For a copy that has been sent: waits for its frames, and gives a reference. NULL if they are
 * gone. */
struct outer_frames *stack_copies_frames(struct stack_copies *copies, uint64_t copy);

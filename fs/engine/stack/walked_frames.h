/* Finishes the frames that a uprobe's program has found by following frame pointers. */
#pragma once

#include "fs/engine/bpf/frame.h"

struct walked_frames {
	uint64_t caller; /* or 0 */
	uint64_t addresses[MOST_FRAMES];
	unsigned length;
};

/*
 * Keeps only `address_bits` of each address. Where a uretprobe has replaced one, takes the true one
 * from the header's restored frames, if those are of the same stack.
 */
void walked_frames_read(struct walked_frames *frames, const struct stack_header *stack,
			uint64_t address_bits);

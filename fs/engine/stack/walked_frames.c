#include "fs/engine/stack/walked_frames.h"

#include <unistd.h>

static bool may_be_trampoline(uint64_t address)
{
	return address && !(address & (getpagesize() - 1));
}

/*
 * Whether the kernel's frames are these, but for trampolines and for `extra` frames after the
 * first. It has one such where it knows that the walk skips the caller.
 */
static bool is_same_stack(const struct walked_frames *frames, const uint64_t *restored,
			  unsigned count, unsigned extra)
{
	if (count != MIN(frames->length + extra, MOST_FRAMES) ||
	    restored[0] != frames->addresses[0])
		return false;
	for (unsigned i = 1; i + extra < count; i++)
		if (restored[i + extra] != frames->addresses[i] &&
		    !may_be_trampoline(frames->addresses[i]))
			return false;
	return true;
}

static void restore(struct walked_frames *frames, const uint64_t *restored, unsigned count,
		    unsigned extra)
{
	if (extra && may_be_trampoline(frames->caller))
		frames->caller = restored[1];
	for (unsigned i = 1; i + extra < count; i++) {
		/* Where the walk has the link register, it has the caller. */
		if (i == 1 && !extra && frames->caller == frames->addresses[i])
			frames->caller = restored[i];
		frames->addresses[i] = restored[i + extra];
	}
}

void walked_frames_read(struct walked_frames *frames, const struct stack_header *stack,
			uint64_t address_bits)
{
	const uint64_t *walked = (const uint64_t *)(stack + 1);
	const uint64_t *restored = walked + stack->user_frames;

	frames->caller = stack->caller & address_bits;
	frames->length = MIN(stack->user_frames, MOST_FRAMES);
	for (unsigned i = 0; i < frames->length; i++)
		frames->addresses[i] = walked[i] & address_bits;
	for (unsigned extra = 0; frames->length && stack->restored_frames && extra <= 1; extra++) {
		if (is_same_stack(frames, restored, stack->restored_frames, extra)) {
			restore(frames, restored, stack->restored_frames, extra);
			return;
		}
	}
}

#include "fs/engine/unwind/user_frames.h"

struct frames_reading {
	struct user_frames *frames;
	const struct unwinder *unwinder;
	struct tasks *tasks;
	pid_t pid;
};

static void add_frame(struct user_frames *frames, uint64_t address)
{
	if (frames->list.length < MOST_USER_FRAMES)
		frames->addresses[frames->list.length++] = address;
}

static bool is_trampoline(const struct frames_reading *reading, uint64_t address)
{
	return tasks_is_trampoline(reading->tasks, reading->pid, address + 1);
}

static const struct unwind_rule *rule_at(const struct frames_reading *reading, uint64_t address)
{
	return tasks_unwind_rule(reading->tasks, reading->pid, address);
}

static bool was_right(const struct frames_reading *reading, uint64_t address,
		      const struct cached_rule *used)
{
	struct cached_rule right;

	if (used->is_trampoline)
		return is_trampoline(reading, address);
	return cached_rule_of(rule_at(reading, address), &right) &&
	       memcmp(used, &right, sizeof(right)) == 0;
}

/* Returns whether all of them were found by the right rules. */
static bool add_walked(const struct frames_reading *reading, const struct stack_header *stack)
{
	const uint64_t *walked = (const uint64_t *)(stack + 1) + stack->kernel_frames;
	const struct rule_cache *cache = reading->unwinder->cache;

	for (unsigned i = 0; i < stack->user_frames; i++) {
		uint64_t address = frame_address(walked[i]);
		unsigned number = walked[i] >> FRAME_RULE_SHIFT;

		add_frame(reading->frames, address);
		if (number && !was_right(reading, address, rule_cache_rule(cache, number))) {
			rule_cache_remove(cache, (struct rule_key){stack->salt, address});
			return false;
		}
	}
	return true;
}

static void add_copied(const struct frames_reading *reading, uint64_t copy)
{
	struct outer_frames *outer = stack_copies_frames(reading->unwinder->copies, copy);

	if (!outer)
		return;
	for (unsigned i = 0; i < outer->length; i++)
		add_frame(reading->frames, outer->addresses[i]);
	g_atomic_rc_box_release(outer);
}

/* A damaged stack can end in any number, so the last has to lie in code. Returns it if it does not.
 */
static uint64_t drop_false_frames(const struct frames_reading *reading)
{
	uint64_t *addresses = reading->frames->addresses;
	size_t *length = &reading->frames->list.length, kept = 1;

	for (size_t i = 1; i < *length; i++)
		if (!is_trampoline(reading, addresses[i]))
			addresses[kept++] = addresses[i];
	*length = kept;
	return kept > 1 && !tasks_identify(reading->tasks, reading->pid, addresses[kept - 1])
		       ? addresses[--*length]
		       : 0;
}

void user_frames_read(struct user_frames *frames, const struct unwinder *unwinder,
		      const struct stack_header *stack, struct tasks *tasks, pid_t pid)
{
	struct frames_reading reading = {frames, unwinder, tasks, pid};

	frames->list = (struct address_list){.addresses = frames->addresses};
	frames->had_wrong_rule = !add_walked(&reading, stack);
	if (!stack->user_frames)
		return;
	if (!frames->had_wrong_rule && stack->copy)
		add_copied(&reading, stack->copy);

	uint64_t beyond = drop_false_frames(&reading);
	frames->list.is_cut = !unwind_is_outermost(
		rule_at(&reading, frames->addresses[frames->list.length - 1]), beyond);
}

/* Names the frames in a capture's records, by what each process had mapped at the time. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/common/state.h"
#include "fs/stack/stack.h"
#include "fs/system/scope.h"

/* Borrows all. `scope` may be NULL. */
struct stacks *stacks_new(struct engine *engine, const struct plan *plan, enum stack_kind kind,
			  const struct scope *scope, struct resolver *resolver, GError **error);
void stacks_free(struct stacks *stacks);
DEFINE_OWNED(stacks, stacks_free)

/* NULL without user frames. */
const struct unwinder *stacks_unwinder(const struct stacks *stacks);

/* What they can lack, or NULL. */
const char *stacks_blind_spot(const struct stacks *stacks);

/* Whether records have to be read as they come: past mappings are kept only for a while. */
bool stacks_need_reader(const struct stacks *stacks);

static inline size_t stack_bytes(const struct stack_header *stack)
{
	size_t frames = stack->kernel_frames + stack->user_frames;

	return sizeof(*stack) + frames * sizeof(uint64_t);
}

/* A record's header and its stack. */
struct stack_sample {
	const struct record_header *header;
	const struct stack_header *stack;
};

/*
 * Sees the records in time order, unless they are a span's starts. `begin` has NULLs but for a
 * call. Returns "outer;inner", valid until the next call.
 */
const char *stacks_name(struct stacks *stacks, struct stack_sample hit, struct stack_sample begin);

/*
 * Right after it is named, has a stack watched under the number of the slot that counts its like.
 * The name may no longer fit those hits if the code at its addresses had changed by their time,
 * which is by the kernel's clock.
 */
void stacks_watch(struct stacks *stacks, struct stack_sample sample, uint32_t slot);
bool stacks_had_changed(struct stacks *stacks, uint32_t slot, uint64_t time);
void stacks_stop_watching(struct stacks *stacks, uint32_t first_slot, uint32_t slots);

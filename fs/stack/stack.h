/* Turns the addresses of a perf call chain into "outer;inner". */
#pragma once

#include "fs/engine/dynamic_events.h"
#include "fs/stack/tasks.h"

struct stack_namer;

struct stack_namer *stack_namer_new(const struct dynamic_events *dynamic_events, bool with_kernel);
void stack_namer_free(struct stack_namer *namer);

/* What this kernel's stacks can lack, or NULL. */
const char *stack_blind_spot(const struct stack_namer *namer);

/* Sets the record's `stack`, which is valid until the next call, and its `kernel_frames`. */
void stack_name(struct stack_namer *namer, struct tasks *tasks, struct record *record, pid_t pid,
		const uint64_t *chain, size_t length);

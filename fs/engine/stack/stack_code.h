/* Compiles the taking of a hit's stack. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/compile/value/compilation.h"
#include "fs/stack/stack.h"

/*
 * Adds a struct stack_header to the scratch's record, and the kernel's frames. `emit_unwind` adds
 * the program's. Gives no code for STACK_NONE.
 */
void emit_stack(struct code *code, const struct engine *engine,
		const struct compilation *compilation, const struct site *site,
		enum stack_kind kind);

/* The most that the two add to a record. `is_beginning` is for that of a call. */
size_t stack_most_bytes(const struct plan *plan, enum stack_kind kind, bool is_beginning);

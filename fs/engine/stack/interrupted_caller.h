/*
 * A timer can interrupt a function that has no frame: a leaf, or any at its very start or end. A
 * walk by frame pointers then skips its caller. This records where that may be found.
 */
#pragma once

#include "arch/common/arch.h"
#include "fs/engine/bpf/frame.h"

/* Whether the machine needs `emit_called_function`, and not just its link register. */
bool caller_is_on_stack(const struct arch *arch);

/*
 * For an interrupt of a program on x86-64. If the top of its stack looks like a return address,
 * leaves that in R0, and in R9 the address to which the call before it went; else jumps. Keeps R8.
 */
void emit_called_function(struct code *code, const struct arch *arch, struct label unknown);

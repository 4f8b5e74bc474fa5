/* Compiles the programs' side of shared.h. */
#pragma once

#include "fs/engine/unwind/unwinder.h"

/*
 * Adds the program's frames to the scratch's record, whose struct stack_header is the last thing in
 * it but for the kernel's frames. The verifier follows its loops round by round, so sites should
 * share it.
 */
void emit_unwind(struct code *code, const struct unwinder *unwinder, enum plan_kind kind);

/* Finds where a kretprobe's function returns to, on kernels whose registers do not say. */
#pragma once

#include "arch/common/arch.h"
#include "fs/engine/bpf/frame.h"

/* Leaves the address in R0, or jumps to `unknown`. Keeps R8. */
void emit_kretprobe_caller(struct code *code, const struct arch *arch, struct label unknown);

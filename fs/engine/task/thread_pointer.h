/* A thread's pointer to its thread-local storage, where that is not among a probe's registers. */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/common/state.h"

/* The offset in struct task_struct of the kernel's copy. The first call finds it by trial. Waits.
 */
bool thread_pointer_offset_get(struct engine *engine, int *offset, GError **error);

/* Leaves it in R0, or jumps to `fault`. Keeps R6 to R9, and spoils the top word of the stack. */
void emit_thread_pointer(struct code *code, int offset, struct label fault);

/* The id of the current process's parent, which no helper of BPF gives. */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/common/state.h"

/* Offsets in struct task_struct. */
struct parent_layout {
	int real_parent;
	int tgid;
};

/* The first call finds it by trial. Waits. */
bool parent_layout_get(struct engine *engine, struct parent_layout *layout, GError **error);

/*
 * Leaves the host's id in R0, or jumps to `fault`. Keeps R6 to R9, and spoils the top 24 bytes of
 * the stack.
 */
void emit_parent_pid(struct code *code, const struct parent_layout *layout, bool is_sleepable,
		     struct label fault);

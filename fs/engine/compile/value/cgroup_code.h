/* Compiles the reading of the current task's cgroup, as a path. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/compile/value/compilation.h"

struct path_room {
	unsigned end;  /* in the block */
	unsigned most; /* of its length */
	struct label cut;
	struct label fault;
};

/*
 * Writes it at the scratch's `header.values_size`, which it does not raise, and leaves its length
 * in R0. If only a part has room, it jumps to `cut` with the length of that.
 */
void emit_cgroup_path(struct code *code, const struct compilation *compilation,
		      struct path_room room);

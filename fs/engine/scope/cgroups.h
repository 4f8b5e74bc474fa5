/* Tells whether the current thread is in a cgroup, or in one below it. */
#pragma once

#include "fs/engine/bpf/code.h"

/* `folder` is the cgroup's, in cgroup v2. `is_sleepable` describes the programs that will ask. */
struct subtree *subtree_new(int folder, bool is_sleepable, GError **error);
void subtree_free(struct subtree *subtree);

/* Keeps R6, R7 and R9. */
void emit_unless_in_subtree(struct code *code, const struct subtree *subtree, struct label target);

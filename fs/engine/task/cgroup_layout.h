/*
 * A cgroup may be gone before anybody reads an event, and then nothing could name its id. So a
 * program reads the path itself, from the kernfs nodes of the current task's cgroup and its
 * ancestors. This finds the way to those by trial.
 */
#pragma once

#include "fs/engine/common/state.h"

#include <stdint.h>

#define DEEPEST_CGROUP 32 /* a power of two */

/* A struct kernfs_node has these two side by side, and then its place in its parent's tree. */
struct node_link {
	uint64_t parent;
	uint64_t name;
};

struct cgroup_layout {
	/* From struct task_struct to the node: `cgroups`, `dfl_cgrp` and `kn`. */
	int way[3];
	int link; /* in a node */

	/* The node of the root of the daemon's cgroup namespace, and then each one above it. */
	uint64_t roots[DEEPEST_CGROUP + 1];
	unsigned root_count;
};

/* The first call makes the trial. Waits. */
bool cgroup_layout_get(struct engine *engine, struct cgroup_layout *layout, GError **error);

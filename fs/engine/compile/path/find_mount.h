/* Compiles the search for a mount that shows a dentry. */
#pragma once

#include "fs/engine/compile/path/walk.h"

/* Sets MOUNT for a dentry that came without one. Keeps DENTRY, which was copied. */
void emit_find_mount(const struct dentry_walk *walk);

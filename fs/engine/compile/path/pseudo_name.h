/* Compiles the naming of pipes, sockets and their like. */
#pragma once

#include "fs/engine/compile/path/walk.h"

/*
 * If DENTRY, which was copied, is of a pipe or another file that has no place in any folder, writes
 * its name and jumps to `whole`.
 */
void emit_pseudo_name(const struct dentry_walk *walk);

/*
 * A uprobe is on an inode, which the kernel finds by a path. Once overlayfs has copied a file up,
 * every path to it leads to the copy, /proc/PID/map_files included, while running processes keep
 * the original.
 */
#pragma once

#include "fs/probe/scope.h"

/* Refuses a scope with a process that would not hit a uprobe enabled just now on `file`. */
bool overlay_check_scope(const struct scope *scope, int file, GError **error);

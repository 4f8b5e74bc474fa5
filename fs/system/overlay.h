/*
 * A uprobe is on an inode, which the kernel finds by a path. Once overlayfs has copied a file up,
 * every path to it leads to the copy, /proc/PID/map_files included, while running processes keep
 * the original.
 */
#pragma once

#include "fs/system/scope.h"

bool overlay_holds(int file);

/* Refuses a scope with a process that would not hit a uprobe enabled just now on `file`. */
bool overlay_check_scope(const struct scope *scope, int file, GError **error);

enum copy_up {
	COPY_UP_NONE, /* or of its attributes alone, which leaves a uprobe where it was */
	COPY_UP_DONE,
	COPY_UP_UNKNOWN,
};

/* What has happened to the file since this descriptor was opened. */
enum copy_up overlay_find_copy_up(int file);

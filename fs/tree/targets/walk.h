/*
 * Walks the machine's files for bin/, one name at a time and with O_PATH, which opens no device or
 * FIFO and triggers no automount. It never enters probefs or the kernel's own filesystems.
 */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/common/refusal.h"

#include <sys/types.h>

/* Opens one name without following it, and gives its type. Returns -1 with errno set. */
int walk_step(int folder, const char *name, mode_t *type);

/*
 * Opens an absolute path, following every symlink. `resolved`, if not NULL, gets the path without
 * any. Returns -1 with errno set.
 */
int walk_path(const char *path, mode_t *type, char **resolved);

/* The path with its symlinks followed up to a mount that is not entered; NULL if it reaches none.
 */
char *walk_to_hidden_mount(const char *path);

/*
 * Opening files that somebody else named. Such a path can lead to a FIFO or a device, which would
 * block or act when opened, and the file can be cut short while it is mapped.
 */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/common/refusal.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * A parser may not follow /proc/PID/root, so it is lent the folder for one question. Until this is
 * called with NULL, the functions here look there for what lies under `path`. Borrows both.
 */
void file_lend_root(const char *path, int folder);

/* An O_PATH descriptor, or -1. */
int file_find(const char *path);

/* -1 unless it is a regular file. Anything else is not even opened, so nothing can block. */
int file_open(const char *path);

/* Refuses with the cause in errno, after a file could not be opened or kept open. */
bool file_refuse(const char *path, GError **error);

/* The whole of a regular file with a NUL added, or NULL. Works on /proc and /sys too. */
char *file_read(const char *path, size_t limit, size_t *size);

/* Text that changes whenever the file does. */
char *file_identity(int file);

/* Call before mapping a file: what is then cut off its end reads as zeros, not as SIGBUS. */
void file_survive_truncation(void);

/* Cuts the next line out of `*text` in place; NULL at the end. */
char *next_line(char **text);

/*
 * An open folder: its names as they were when it was opened, so that offsets into it stay valid. A
 * folder of functions can have 50,000, which are shared with the resolver and have no nodes.
 */
#pragma once

#include "fs/tree/core/handle.h"

/* Sets the handle in `file`, and says there what the kernel may cache. */
bool listing_open(struct node *folder, struct fuse_file_info *file, GError **error);

/* Copies the name. */
void listing_add(struct listing *listing, const char *name, mode_t type);

/* What the folder lacks, for the terminal of whoever opens it. Copies the text, if there is one. */
void listing_set_notice(struct listing *listing, const char *text);

/* Takes over a reference to an array of folders' names. At most once for a listing. */
void listing_add_folders(struct listing *listing, GPtrArray *names);

/* The same for the functions of a target, which is borrowed. */
void listing_add_functions(struct listing *listing, struct target *target, GPtrArray *names);

/* Replies to READDIRPLUS. Unlike the handle's `read`, it takes the lock and may wait. */
void listing_read_plus(struct handle *handle, fuse_req_t request, size_t size, uint64_t index);

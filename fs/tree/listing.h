/* An open folder: its names as they were when it was opened. */
#pragma once

#include "fs/tree/handle.h"

/* Sets the handle in `file`, and says there what the kernel may cache. */
bool listing_open(struct node *folder, struct fuse_file_info *file, GError **error);

/* Copies the name. */
void listing_add(struct listing *listing, const char *name, mode_t type);

/* Takes over a reference to an array of folders' names. At most once for a listing. */
void listing_add_folders(struct listing *listing, GPtrArray *names);

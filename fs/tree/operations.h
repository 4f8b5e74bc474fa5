/* FUSE's requests, each passed to the table of its node or handle. The user data is the tree. */
#pragma once

#include <fuse_lowlevel.h>

extern const struct fuse_lowlevel_ops tree_operations;

/* FUSE's requests, each passed to the table of its node or handle. The user data is the tree. */
#pragma once

#include <fuse_lowlevel.h>
#include <stdbool.h>

extern const struct fuse_lowlevel_ops tree_operations;

struct fuse_in_header;

/* For a truncation or a close, which otherwise never waits for the kernel. Takes no lock. */
bool operation_may_change_setting(const struct fuse_in_header *request);

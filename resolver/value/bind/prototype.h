/* A function's prototype, for its `info` file. */
#pragma once

#include "resolver/value/common/pc_context.h"

/* "ssize_t vfs_write(struct file *file, ...)" as a new string, or NULL without types. */
char *prototype_at(const struct pc_context *context, const char *name);

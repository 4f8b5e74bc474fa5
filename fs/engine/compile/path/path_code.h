/* Compiles the reading of a file's path, as the kernel's d_path makes it. */
#pragma once

#include "fs/engine/compile/path/path_request.h"

/* How many names and mounts are followed. A deeper path is cut. */
#define MOST_PATH_STEPS 128

/*
 * Takes the field's address in R0. Writes the path at the scratch's `header.values_size`, which it
 * does not raise, and leaves its length in R0. One that is cut lacks its beginning, and has `...`
 * there.
 */
void emit_path(struct code *code, const struct path_request *request);

/* Writes to the standard error of whoever made a request, if that is a terminal. */
#pragma once

#include "fs/tree/core/tree.h"

/*
 * Prints "probefs: ", the text with its control characters escaped, and a newline. Prints nothing
 * with -o noexplain. Never waits: a terminal that is full or stopped misses the line.
 */
void terminal_say(const struct tree *tree, pid_t caller, const char *text);

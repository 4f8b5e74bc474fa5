/* Writes to the standard error of whoever made a request, if that is a terminal. */
#pragma once

#include "fs/tree/core/tree.h"

/*
 * Prints "probefs: ", the text with its control characters escaped, and a newline. Prints nothing
 * with -o noexplain. Never waits: a terminal that is full or stopped misses the line. It ends the
 * display of this thread's progress, so it comes after the slow part of a request.
 */
void terminal_say(const struct tree *tree, pid_t caller, const char *text);

/* A descriptor; or -1 if the terminal's current line is not the caller's to write over. */
int terminal_open_for_progress(const struct tree *tree, pid_t caller);

/* Writes over the current line, within its width. Neither waits. False if nothing was written. */
bool terminal_show_progress(int terminal, const char *text);
void terminal_wipe_progress(const struct tree *tree, pid_t caller);

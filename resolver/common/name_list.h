/*
 * Sorted, distinct names, as an array that nobody may change. Their text is one block within the
 * array's own memory, so a long listing takes one allocation and passes between processes whole.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A new array with a copy of each of `names`. */
GPtrArray *names_sorted(const GPtrArray *names);

/* Each name with its NUL. The block holds a reference to the array. */
GBytes *names_block(GPtrArray *names);
GPtrArray *names_from_block(GBytes *block);

/* Whether a block from elsewhere holds escaped names, sorted and distinct. */
bool names_are_sound(GBytes *block);

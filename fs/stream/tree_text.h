/* The `tree` file of a graph. */
#pragma once

#include "fs/stream/journal.h"

/* Adds the history's trees, each call before those beneath it, with the notices among them. */
void journal_print_trees(const struct journal *journal, GString *text);

/* Notices when what a plan was made for has changed: its file, or its modules. */
#pragma once

#include "resolver/plan.h"

struct witness;

/*
 * A file rewritten in place keeps its uprobes, at offsets that now mean something else, and they
 * would wreck the program. So the witness takes a lease: whoever opens the file for writing waits,
 * and the daemon gets SIGIO, until the witness is freed.
 */
struct witness *witness_new(const struct plan *plan);
void witness_free(struct witness *witness);

bool witness_holds_up_writer(const struct witness *witness);

/* Why the plan is out of date, or NULL. `file` is what its path leads to now, or -1 for nothing. */
const char *witness_testify(const struct witness *witness, int file);

/* Notices when what a plan was made for has changed: its file, or its modules. */
#pragma once

#include "fs/probe/lease.h"
#include "resolver/plan.h"

struct witness;

/* `lease` is on the plan's file, or NULL if it has none. The count is atomic. */
struct witness *witness_new(const struct plan *plan, struct lease *lease);
struct witness *witness_ref(struct witness *witness);
void witness_unref(struct witness *witness);
DEFINE_OWNED(witness, witness_unref)

/*
 * Why the plan is out of date, or NULL. `file` is what its path leads to now, or -1 for nothing.
 * `is_as_mapped` says that the probe is for a running process, which keeps the file that it has.
 */
const char *witness_testify(const struct witness *witness, int file, bool is_as_mapped);

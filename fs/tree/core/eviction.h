/*
 * The kernel keeps every name that was looked up until memory is short, and so must the daemon.
 * When there are many, a thread asks it to forget the oldest. That waits for the requests under way
 * in each folder, so no thread that serves requests can do it.
 */
#pragma once

#include "fs/tree/core/tree.h"

/* The body of the thread, and what ends it. */
void eviction_run(struct tree *tree);
void eviction_stop(struct tree *tree);

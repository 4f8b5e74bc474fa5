/*
 * The janitor is the thread for chores that nobody asks for and that may wait: it retires the
 * probes whose files have been written, follows CPUs that come online, reports what the kernel
 * missed, and has the kernel forget nodes when there are many. With no chore to do it sleeps.
 */
#pragma once

#include "fs/tree/tree.h"

struct janitor *janitor_new(struct tree *tree, GError **error);
void janitor_free(struct janitor *janitor);

void janitor_run(struct janitor *janitor);
void janitor_stop(struct janitor *janitor);

/* A lease has been broken. Takes no lock. */
void janitor_mind_leases(struct janitor *janitor);

/* These need the lock. There is one more node; a kernel probe has fired. */
void janitor_mind_nodes(struct janitor *janitor);
void janitor_mind_misses(struct janitor *janitor);

/*
 * The thread for work that nobody asks for and that may wait on the kernel: it retires the probes
 * whose files have been written, follows CPUs that come online, and reports what the kernel missed.
 * With no chore to do it sleeps.
 */
#pragma once

#include "fs/probe/state/internal.h"

struct chores *chores_new(struct probe_set *set, GError **error);
void chores_free(struct chores *chores);

GThread *chores_start(struct chores *chores);

/* A probe may have missed hits: they are counted within a second. Takes no lock. */
void chores_schedule_misses(struct chores *chores);

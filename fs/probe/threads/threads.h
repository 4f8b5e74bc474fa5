/*
 * The threads that serve a set of probes: the pump, the chores, the guard and the file watcher's.
 */
#pragma once

#include "fs/probe/probe_set.h"

struct probe_threads;

/* Gets all that they need, and starts none. */
struct probe_threads *probe_threads_new(struct probe_set *set, GError **error);
void probe_threads_free(struct probe_threads *threads);
DEFINE_OWNED(probe_threads, probe_threads_free)

void probe_threads_start(struct probe_threads *threads);

/* Call it when no probe is left, or being made. */
void probe_threads_stop(struct probe_threads *threads);

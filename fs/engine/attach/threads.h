/*
 * Confines a program's breakpoints to a pid scope. The kernel sets them only in processes that have
 * a perf event for the probe, and a new thread or child inherits those of its creator.
 */
#pragma once

#include "fs/engine/attach/perf_events.h"
#include "fs/system/scope.h"

/* Adds the events to the set, and attaches their programs. Borrows all. Waits. */
struct scope_threads *scope_threads_link(struct perf_events *perf_events,
					 const struct dynamic_events *dynamic_events,
					 const struct scope *scope, GError **error);

/* Call it after the set is freed. */
void scope_threads_free(struct scope_threads *threads);
DEFINE_OWNED(scope_threads, scope_threads_free)

/* As those of links.h. */
const char *scope_threads_fault(const struct scope_threads *threads);
const char *scope_threads_blind_spot(const struct scope_threads *threads);

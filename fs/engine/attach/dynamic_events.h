/*
 * The events of tracefs that carry out a plan. They have no arguments: a BPF program does the
 * reading. A timer's one event is not in tracefs, and only holds its program.
 */
#pragma once

#include "fs/engine/attach/kernel_event.h"

struct dynamic_events {
	struct engine *engine;
	const struct plan *plan;
	struct lease *lease; /* borrowed; on the plan's file, or NULL */
	GPtrArray *events;   /* struct kernel_event, in the order in which to link them */
	char **refusals;     /* for each site of the plan: why the kernel left it out, or NULL */
	unsigned installed;  /* how many probes have sites */
};

/*
 * Defines the events, disabled. For each site, `omitted` (or NULL) says whether to leave it out,
 * and `lengths` how many instructions it adds to its event's program. Sites that the kernel refuses
 * are left out too, unless that is all of them.
 */
struct dynamic_events *dynamic_events_new(struct engine *engine, const struct plan *plan,
					  struct lease *lease, const bool *omitted,
					  const unsigned *lengths, GError **error);

/* Deletes the events, which must have no links. */
void dynamic_events_free(struct dynamic_events *dynamic_events);
DEFINE_OWNED(dynamic_events, dynamic_events_free)

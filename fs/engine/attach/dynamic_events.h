/*
 * The kernel events that carry out a plan. Sites that fetch the same types under the same filter
 * share an event, since much of the kernel's cost of adding and removing goes by events. But the
 * kernel switches an event's sites all in one go, so their number is limited.
 */
#pragma once

#include "fs/engine/common/state.h"
#include "fs/engine/compile/kernel_event.h"
#include "fs/engine/compile/lower.h"

struct dynamic_events {
	struct engine *engine;
	struct lowered_plan *lowered;
	const struct plan *plan; /* of that */
	struct lease *lease;	 /* borrowed; on the plan's file, or NULL */
	GPtrArray *events;	 /* struct kernel_event */
	GHashTable *by_id;	 /* the same */
	struct layout *layouts;	 /* these three have an entry for each site of the plan */
	char **commands;
	char **refusals; /* why the site was left out, or NULL */
	unsigned installed;
	const struct kernel_event *recent;
};

/*
 * Defines the events, disabled. `filters` has a kernel filter or NULL for each site. Sites that the
 * kernel refuses are left out, unless that is all of them.
 */
struct dynamic_events *dynamic_events_new(struct engine *engine, struct lowered_plan *lowered,
					  struct lease *lease, char *const *filters,
					  bool with_callers, GError **error);

/* Deletes the events, which no capture may have enabled. */
void dynamic_events_free(struct dynamic_events *dynamic_events);
DEFINE_OWNED(dynamic_events, dynamic_events_free)

/* Sets a record's site and thread from its data; false if it is not one of ours. Not reentrant. */
bool dynamic_events_identify(struct dynamic_events *dynamic_events, struct record *record);

/* No record of a kprobe or a uprobe is larger. */
size_t dynamic_events_largest_record(const struct dynamic_events *dynamic_events);

/* Adds the lines of a probe's `info`, as new strings that are not yet safe on a terminal. */
void dynamic_events_describe(const struct dynamic_events *dynamic_events, GPtrArray *lines);

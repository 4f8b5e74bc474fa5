/* A capture's programs: one for each of its events in tracefs. */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/engine/compile/site_code.h"

struct misses;

struct programs {
	struct program_parts parts;

	/* For each site of the plan. */
	unsigned *lengths; /* as dynamic_events_new takes them */
	unsigned *bodies;  /* the index of one site among all whose bodies are the same */
	enum filter_share *shares;
};

/* Measures the sites. `omitted` may be NULL. */
struct programs *programs_new(const struct program_parts *parts, const bool *omitted);
void programs_free(struct programs *programs);
DEFINE_OWNED(programs, programs_free)

/* Whether they apply all of the filter, so that each record that they send is an event. */
bool programs_apply_filter(const struct programs *programs, const bool *omitted);

/* Gives each event that has probes its `program`. Waits. */
bool programs_load(const struct programs *programs, const struct dynamic_events *dynamic_events,
		   const struct misses *misses, GError **error);

/* Compiles them again, and adds their listing. */
void programs_list(const struct programs *programs, const struct dynamic_events *dynamic_events,
		   const struct misses *misses, GPtrArray *lines);

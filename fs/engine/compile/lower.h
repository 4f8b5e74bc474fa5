/* A plan as tracefs can carry it out: what the kernel fetches, and what is computed afterwards. */
#pragma once

#include "fs/engine/compile/fetch.h"
#include "resolver/plan/engine_limits.h"

/* All of it is 0 for a FIELD_UNKNOWN. */
struct lowered_field {
	struct computation *number;
	unsigned fetch; /* without `number`: it holds the array or the string */
	struct computation *length;
	GArray *guards; /* unsigned: `?` if one of these fetches is 0; or NULL */
};

/* Each computation stands for the site's formula of that name, and is NULL where that is. */
struct lowered_site {
	const struct site *site;
	char *place;	 /* "SYMBOL+N", "MODULE:SYMBOL+N" or "SYSTEM/EVENT"; NULL in a program */
	GArray *fetches; /* struct fetch, at most SITE_MAX_FETCHES */
	struct fetch
		caller; /* recorded only for a stack; its expression is NULL if there is none */
	GArray *fields; /* struct lowered_field, one for each of the site's */
	struct computation *condition;
	struct computation *frame;
	struct computation *thread;
	struct computation *return_address;
};

struct lowered_plan {
	struct plan *plan;
	GPtrArray *sites; /* struct lowered_site, one for each of the plan's */
};

/* Refuses a plan that was not bound within `tracefs_limits`. The result is a counted reference. */
struct lowered_plan *lower_plan(struct plan *plan, GError **error);
struct lowered_plan *lowered_plan_ref(struct lowered_plan *lowered);
void lowered_plan_unref(struct lowered_plan *lowered);
DEFINE_OWNED(lowered_plan, lowered_plan_unref)

/* With only the sites that have these indices, which it borrows. */
struct lowered_plan *lowered_plan_part(const struct lowered_plan *whole, const unsigned *sites,
				       unsigned count);

extern const struct engine_limits tracefs_limits;

static inline const struct fetch *lowered_fetch(const struct lowered_site *site, unsigned index)
{
	return &g_array_index(site->fetches, struct fetch, index);
}

static inline const struct lowered_field *lowered_field(const struct lowered_site *site,
							unsigned index)
{
	return &g_array_index(site->fields, struct lowered_field, index);
}

/*
 * One event has only so much room, and the code that fills it only so many instructions. A field
 * that does not fit is not just shown as `?`: it also decides which word of `args` is the one too
 * many. That is settled while a site is bound, so the resolver asks then, field by field, through
 * this table.
 *
 * The engine supplies it. Its functions only compute, so they run in a parser too.
 */
#pragma once

#include "resolver/plan/plan.h"

/* The engine's account of how much of one site's event is taken. */
struct site_budget;

struct engine_limits {
	/* Counts what the site has so far. The site is borrowed, and its place must be set. */
	struct site_budget *(*open)(enum plan_kind kind, const struct arch *arch,
				    const struct site *site);

	/* Counts one more of the site's fields, if there is room for it. */
	bool (*take)(struct site_budget *budget, const struct field *field);

	void (*close)(struct site_budget *budget);
};

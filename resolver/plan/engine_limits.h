/*
 * A formula can say more than an engine can do, and one event has only so much room. What the
 * engine cannot read is not just shown as `?`: it also decides which variables `lines` lists, what
 * a line's default fields are, and which word of `args` is the one too many. Those are settled
 * while a site is bound, so the resolver asks then, field by field, through this table.
 *
 * The engine supplies it. Its functions only compute, so they run in a parser too.
 */
#pragma once

#include "resolver/plan/plan.h"

/* The engine's account of how much of one site's event is taken. */
struct site_budget;

enum fit {
	FIT_TAKEN,
	FIT_UNREADABLE,
	FIT_NO_ROOM,
};

struct engine_limits {
	/* Counts what the site has so far. The site is borrowed, and its place must be set. */
	struct site_budget *(*open)(enum plan_kind kind, const struct arch *arch,
				    const struct site *site);

	/*
	 * Counts one more of the site's fields if it can. Otherwise `*why` is the reason. For one
	 * that is taken it says why the value may often be `?`, or is NULL. It is valid until
	 * `close`.
	 */
	enum fit (*take)(struct site_budget *budget, const struct field *field, const char **why);

	void (*close)(struct site_budget *budget);
};

/* Makes a probe's plans and its aggregation from all the settings that name fields. */
#pragma once

#include "fs/probe/state/attachment.h"
#include "fs/probe/state/setting.h"

/* The probe's own point. All borrowed. */
struct own_point {
	struct target *target;
	const char *function;
	const struct point *point;
	size_t most_sites; /* of that and the start together */
};

/*
 * Gives one of `args`, `filter`, `by`, `value` and `match` a new text, or goes by a new `start` or
 * `follow` in the settings. It asks the resolver only if other fields are wanted. What would break
 * another setting is refused, and after any refusal the settings are fit only to be cleared.
 */
bool settings_revise(struct settings *settings, const struct own_point *own, enum setting changed,
		     const char *text, GError **error);

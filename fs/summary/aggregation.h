/* What `by` and `value` ask for: the fields that make an event's key, and the one to add up. */
#pragma once

#include "fs/event/selector.h"

#define MOST_KEY_FIELDS 16

struct aggregation {
	struct selector keys[MOST_KEY_FIELDS];
	unsigned key_count;
	GStrv key_names; /* as they were written */
	bool is_folded;	 /* a key is a stack, so rows are as a flame graph takes them */

	struct selector value; /* a whole number at each site that has it */
	char *value_name;      /* NULL if there is none */
	bool is_summed;	       /* `value` names it. Otherwise it is `duration`, and `top` counts */
};

/* Checks the two texts against the plan. Either may be blank. The count of references is atomic. */
struct aggregation *aggregation_parse(const char *by, const char *value, const struct plan *plan,
				      GError **error);
struct aggregation *aggregation_ref(struct aggregation *aggregation);
void aggregation_unref(struct aggregation *aggregation);
DEFINE_OWNED(aggregation, aggregation_unref)

/* The names in the text of `by` or `value`. */
GStrv aggregation_split(const char *text);

/* False if the event's value is `?`, or there is none. */
bool aggregation_value(const struct aggregation *aggregation, const struct event *event,
		       __int128 *value);

/* The members of a struct as one list, in which each has a name of its own. */
#pragma once

#include "resolver/value/location/value.h"

struct named_member {
	const char *name; /* NULL for one that stands for all the bases that cannot be read */
	struct value value;
	bool is_elsewhere;
	unsigned rank; /* of those with one name, the lowest hides the others */
};

/*
 * An array of struct named_member, in the order of declaration. Those of base classes and of
 * anonymous members take their place. One that another hides has `_2`, `_3`... after its name.
 */
GArray *value_members(const struct value *value);

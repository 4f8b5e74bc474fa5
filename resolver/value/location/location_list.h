/* Chooses, among a variable's locations, the one that holds at a site. */
#pragma once

#include "resolver/value/location/frame.h"

enum location_kind {
	LOCATION_NONE,
	LOCATION_CONSTANT,
	LOCATION_SINGLE, /* one expression, which claims to hold throughout */
	LOCATION_LISTED,
	LOCATION_UNLISTED, /* there is a list, but it has nothing for this site */
};

/* The expression of a location attribute that holds at the site, and the kind of location. */
enum location_kind location_list_select(const struct frame_state *frame, Dwarf_Die *die,
					Dwarf_Attribute *attribute, Dwarf_Op **operations,
					size_t *count);

/* Where DWARF says that a variable is at a site. */
#pragma once

#include "resolver/value/location/location.h"
#include "resolver/value/location/location_list.h"

/* `kind` may be NULL. */
struct location locate_variable(struct frame_state *frame, Dwarf_Die *variable,
				enum location_kind *kind);

/* From a position to all that resolver/value needs to know of it. */
#pragma once

#include "resolver/site/position/position.h"

/* `die` is room for the function's DIE, and must last as long as the context. */
void position_context(const struct position *position, struct pc_context *context, Dwarf_Die *die);

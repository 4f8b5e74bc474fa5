/* From a position to all that resolver/value needs to know of it. */
#pragma once

#include "resolver/site/position/position.h"

/* `die` is room for the function's DIE, and must last as long as the context. */
void position_context(const struct position *position, struct pc_context *context, Dwarf_Die *die);

/*
 * Lets a context that is at no position find the types of an image: in its BTF, which is the
 * quicker, or else in DWARF that defines the struct `name`. `die` is room for that.
 */
void types_context(struct image *image, const char *name, struct pc_context *context,
		   Dwarf_Die *die);

/* The same with no struct in mind. `unit` is room for one of DWARF's, if that is what it has. */
void image_types_context(struct image *image, struct pc_context *context, Dwarf_Die *unit);

/* Lets a context that is at no position find the kernel's globals and types. */
void timer_context(struct image *kernel, struct pc_context *context);

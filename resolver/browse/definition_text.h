/* A type's definition as C, with the offset and the size of each member in a comment. */
#pragma once

#include "resolver/value/type/type.h"

/* A new string of printable text and newlines. A typedef is followed to what it stands for. */
char *definition_text(struct type type);

/* What a type is, points to or is an array of; and the last typedef on the way, or TYPE_UNKNOWN. */
struct type type_innermost(struct type type, struct type *last_typedef);

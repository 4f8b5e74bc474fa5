/* The cast :path. */
#pragma once

#include "resolver/value/field/field_builder.h"

/* The value's type is complete. */
bool add_path_field(struct field_builder *builder, const char *name, struct value value,
		    GError **error);

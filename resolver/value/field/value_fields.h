/* Decides how a value is shown, and adds its fields to a site. */
#pragma once

#include "resolver/value/args/arg_spec.h"
#include "resolver/value/field/field_builder.h"
#include "resolver/value/location/value.h"

/*
 * Adds one field, or one for each member of a struct. What cannot be read becomes an unknown field;
 * only a cast that makes no sense for the type is refused. `cast` may be NULL.
 */
bool add_value_fields(struct field_builder *builder, const char *name, struct value value,
		      const struct cast *cast, GError **error);

/* The kind of field that a cast to a number asks for. */
enum field_kind cast_field_kind(const struct cast *cast);

/* Decides how a value is shown, and adds its fields to a site. */
#pragma once

#include "resolver/value/fetch.h"
#include "resolver/value/value.h"

/*
 * Adds one field, or one for each member of a struct. What cannot be read becomes an unknown field;
 * only a cast that makes no sense for the type is refused. `cast` may be NULL.
 */
bool show_value(struct fetcher *fetcher, const char *name, struct value value,
		const struct cast *cast, GError **error);

void show_unknown(struct site *site, const char *name, const char *why);

/* Takes the field. One that repeats another's name gets a number after it. */
void show_field(struct site *site, struct field *field);

/* The kind of field that a cast to a number asks for. */
enum field_kind cast_field_kind(const struct cast *cast);

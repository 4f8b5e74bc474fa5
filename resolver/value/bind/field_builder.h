/* Adds one field to a site, with the fetches that it needs. */
#pragma once

#include "resolver/value/bind/fetch.h"
#include "resolver/value/location/value.h"

/* What a field is made from: a number, or else the memory at an address. */
struct field_source {
	const struct term *number;
	const struct term *address;
	bool in_user_memory;
	struct fetch form;
	const struct term *length;
};

/* Takes the field, and adds an unknown one in its place if it cannot be fetched. */
void field_build(struct fetcher *fetcher, struct field *field, const struct value *value,
		 struct field_source source);

void field_add_unknown(struct site *site, const char *name, const char *why);

/* Takes the field. One that repeats another's name gets a number after it. */
void field_add(struct site *site, struct field *field);

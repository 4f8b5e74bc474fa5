/* Makes a site's fields out of terms, and keeps them within what the engine can do. */
#pragma once

#include "resolver/plan/engine_limits.h"
#include "resolver/value/common/pc_context.h"
#include "resolver/value/location/value.h"

struct nesting;

struct field_builder {
	struct site *site;
	const struct pc_context *context;
	struct site_budget *budget; /* from field_builder_open on, if there are limits */
	bool is_full;		    /* a field was turned down for lack of room in the event */
	struct nesting *nesting;    /* while the parts of a whole are being added; else NULL */
};

/* Call it once the site has all that must come before its fields. Parts get their room last. */
void field_builder_open(struct field_builder *builder);
void field_builder_close(struct field_builder *builder);

/* What a field is made from: a number, or else the memory at an address. */
struct field_source {
	const struct term *number;
	const struct term *address;
	bool in_user_memory;
	const struct term *length;
};

/* Whether it is a pointer, or a number that is wide enough to be one. */
bool value_is_address(const struct field_builder *builder, const struct value *value);

/* The memory of an array, a struct or a raw fetch's operand; otherwise what the value points to. */
struct field_source value_contents(const struct value *value);

/* Takes the field, and adds an unknown one in its place if one of the terms is unknown. */
void field_build(struct field_builder *builder, struct field *field, const struct value *value,
		 struct field_source source);

/*
 * Offers the engine the site's fields from `first` on, and makes those that it turns down unknown.
 * Every field that has a value goes through this once, and may not be removed afterwards. Parts
 * are passed over.
 */
void fields_fit(struct field_builder *builder, unsigned first);

/* A term of the builder's context as a new formula for its site. NULL if it is unknown. */
struct formula *site_formula(const struct field_builder *builder, const struct term *term);

void field_add_unknown(struct site *site, const char *name, const char *why);

/* Takes the field. One that repeats another's name gets a number after it. */
void field_add(struct site *site, struct field *field);

/* Hides the site's fields from `first` on. */
void fields_hide(struct site *site, unsigned first);

/* Adds fields that have parts: variants, lists, and the structs and arrays within those. */
#pragma once

#include "resolver/value/field/field_builder.h"

/* Adds the field that shows a value by default. Within a whole that is exactly one. */
typedef void value_adder(struct field_builder *builder, const char *name,
			 const struct value *value);

struct whole_part {
	const char *name;  /* the VALUE that reads it */
	const char *label; /* a member's name, fit for a field's; NULL in a tuple */
	uint64_t when;	   /* in a variant: the tag at which it applies */
	struct value value;

	/* If there is one, the part is a copy of it, read from `source` under `value`'s guards. */
	const struct field *field;
	struct field_source source;
};

struct variant {
	const struct term *tag; /* unsigned; two hits of one case must have the same */
	const GArray *cases;	/* struct enumerator. A tag without one is shown as its one part */
	const struct whole_part *parts; /* those of one case are in a row */
	unsigned part_count;
};

/*
 * In each of these, `value` is the whole, which is `?` unless its guards hold. A part is read only
 * where it applies, so its value needs no guard for that.
 */
void add_variant_field(struct field_builder *builder, const char *name, const struct value *value,
		       const struct variant *variant, value_adder *add);

/* `elements` is an array, or a pointer to the first element, and its type is resolved. */
void add_list_field(struct field_builder *builder, const char *name, const struct value *value,
		    const struct value *elements, const struct term *length, value_adder *add);

/* A struct or a tuple as one field. */
void add_struct_field(struct field_builder *builder, const char *name, const struct value *value,
		      value_adder *add);

/* Appends a struct whole_part for each member. Those of a base class count as the struct's own. */
void parts_of_members(GArray *parts, const char *name, const struct value *value, uint64_t when);

/* What follows the dot in the name of a member's field. */
const char *member_label(struct arena *arena, const char *member);

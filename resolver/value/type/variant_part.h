/* Rust's enums with data, which DWARF describes as structs that have a variant part. */
#pragma once

#include "resolver/value/type/type.h"

struct type_variant {
	struct member member;  /* a struct as large as the enum, which has the variant's name */
	uint64_t discriminant; /* cut to the size of the tag */

	/* It is live whenever no other is: the tag lies in a niche of its data, or there is none.
	 */
	bool is_default;
};

struct variant_part {
	struct member tag; /* its type is resolved, and has the size 0 if there is no tag */
	GArray *variants; /* struct type_variant. Without a tag, only those that can have a value */
};

/* The type is resolved, here and below. */
bool type_has_variants(const struct type *type);

/* NULL if the type has none, or if it makes no sense. */
struct variant_part *variant_part_of(const struct type *type);
void variant_part_free(struct variant_part *part);
DEFINE_OWNED(variant_part, variant_part_free)

static inline const struct type_variant *variant_at(const struct variant_part *part, unsigned index)
{
	return &g_array_index(part->variants, struct type_variant, index);
}

/* NULL if every variant has a discriminant. */
const struct type_variant *variant_default(const struct variant_part *part);

/* Tells which variant of a Rust enum is live. Each value's type is resolved. */
#pragma once

#include "resolver/value/location/value.h"
#include "resolver/value/type/variant_part.h"

/* A number that is the same for all values of one variant. */
const struct term *variant_selector(const struct value *value, const struct variant_part *part);

/* That number, for the variant at `index`. */
uint64_t variant_number(const struct variant_part *part, unsigned index);

/* The variant's struct, which is `?` while another is live. */
struct value value_variant(const struct value *value, const struct variant_part *part,
			   unsigned index);

/*
 * Moves to the one member of the one variant that has any, as from an Option to what it holds.
 * False for any other value.
 */
bool value_enter_option(struct value *value);

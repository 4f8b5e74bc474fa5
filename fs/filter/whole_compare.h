/*
 * Compares a field that has parts, by its text. Most comparisons are settled by how that begins,
 * which the kernel can tell too. A `whole` here is known, and is not shown as its one part.
 */
#pragma once

#include "fs/filter/test.h"

enum verdict {
	VERDICT_NO,
	VERDICT_YES,
	VERDICT_OPEN, /* it depends on the parts */
};

/* By the whole's layout and number alone. */
enum verdict whole_verdict(enum test_kind kind, const struct field_value *whole,
			   const struct filter_operand *operand);

bool whole_compare(enum test_kind kind, const struct field_value *whole,
		   const struct filter_operand *operand);

/* At least one of the two is a whole. */
bool wholes_compare(enum test_kind kind, const struct field_value *one,
		    const struct field_value *other);

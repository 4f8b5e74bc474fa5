/* Comparisons of numbers that have not faulted. `kind` is not TEST_UNEQUAL, nor that of a glob. */
#pragma once

#include "fs/engine/compile/filter/outcome.h"
#include "fs/engine/compile/filter/side.h"
#include "fs/filter/filter.h"

void emit_compare_number(struct code *code, enum test_kind kind, const struct side *left,
			 const struct filter_operand *right, struct outcomes outcomes);
void emit_compare_numbers(struct code *code, enum test_kind kind, const struct side *left,
			  const struct side *right, struct outcomes outcomes);

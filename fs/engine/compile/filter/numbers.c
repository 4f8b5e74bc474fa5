/*
 * A constant may be fractional or out of a field's range, and is rounded for a float. But the
 * values that pass always form one range, whose ends are found by asking filter_compare.
 */
#include "fs/engine/compile/filter/numbers.h"

#include "fs/engine/compile/filter/floats.h"
#include "fs/event/field_style.h"

/* Of integers, or of floats' ranks. Both ends are in it. */
struct range {
	__int128 first;
	__int128 last;
};

static bool is_float(const struct side *side)
{
	return side->value.kind == FIELD_FLOAT;
}

static struct range all_values(const struct side *side)
{
	unsigned size = side->kind == SIDE_STORED ? side->place.size : sizeof(uint64_t);
	__int128 count = (__int128)1 << (8 * size);

	if (is_float(side))
		return (struct range){-rank_of_infinity(size), rank_of_infinity(size)};
	if (side->value.kind == FIELD_BOOL)
		return (struct range){0, 1};
	if (field_value_is_signed(&side->value))
		return (struct range){-count / 2, count / 2 - 1};
	if (field_is_unsigned_or_error(side->value.field))
		return (struct range){-MOST_ERRNO, count - MOST_ERRNO - 1};
	return (struct range){0, side->place.is_signed ? UINT64_MAX : count - 1};
}

/* The least value that passes TEST_AT_LEAST or TEST_GREATER, or else one past the greatest. */
static __int128 least_passing(enum test_kind kind, const struct side *left,
			      const struct filter_operand *right)
{
	struct range open = all_values(left);
	struct field_value value = left->value;

	while (open.first <= open.last) {
		__int128 middle = open.first + (open.last - open.first) / 2;

		value.number = is_float(left) ? bits_of_rank((int64_t)middle, left->place.size)
					      : (uint64_t)middle;
		if (filter_compare(kind, &value, right))
			open.last = middle - 1;
		else
			open.first = middle + 1;
	}
	return open.first;
}

static struct range passing_values(enum test_kind kind, const struct side *left,
				   const struct filter_operand *right)
{
	struct range range = all_values(left);

	if (kind == TEST_EQUAL || kind == TEST_AT_LEAST || kind == TEST_GREATER)
		range.first = least_passing(kind == TEST_EQUAL ? TEST_AT_LEAST : kind, left, right);
	if (kind == TEST_EQUAL || kind == TEST_AT_MOST)
		range.last = least_passing(TEST_GREATER, left, right) - 1;
	if (kind == TEST_LESS)
		range.last = least_passing(TEST_AT_LEAST, left, right) - 1;
	return range;
}

static void emit_in_range(struct code *code, const struct side *side, struct range range,
			  struct outcomes outcomes)
{
	struct range all = all_values(side);
	bool is_signed = all.first < 0;

	if (range.first > range.last) {
		emit_outcome(code, false, outcomes);
		return;
	}
	if (is_float(side)) {
		emit_rank(code, side, side->place.size, R8, outcomes.no);
	} else if (range.first == all.first && range.last == all.last) {
		emit_outcome(code, true, outcomes);
		return;
	} else {
		emit_side_number(code, side, R8);
	}
	if (field_is_unsigned_or_error(side->value.field)) { /* counted from the least error */
		emit_alu_constant(code, BPF_ADD, R8, MOST_ERRNO);
		range = (struct range){range.first + MOST_ERRNO, range.last + MOST_ERRNO};
		all = (struct range){0, UINT64_MAX};
		is_signed = false;
	}

	if (range.first == range.last) {
		emit_decision_constant(code, BPF_JEQ, R8, range.first, outcomes);
	} else if (range.last == all.last) {
		emit_decision_constant(code, is_signed ? BPF_JSGE : BPF_JGE, R8, range.first,
				       outcomes);
	} else {
		if (range.first != all.first)
			emit_branch_wide(code, is_signed ? BPF_JSLT : BPF_JLT, R8, range.first,
					 outcomes.no);
		emit_decision_constant(code, is_signed ? BPF_JSLE : BPF_JLE, R8, range.last,
				       outcomes);
	}
}

static void emit_has_bits(struct code *code, const struct side *left,
			  const struct filter_operand *right, struct outcomes outcomes)
{
	uint64_t mask = right->mask ?: (uint64_t)right->integer;
	bool is_negative = right->integer < 0 && !right->mask;

	/* Two negative numbers share the bits beyond the 64th. */
	if (is_negative && field_value_is_signed(&left->value))
		mask |= 1ULL << 63;
	if (is_float(left) || !right->is_whole || !mask) {
		emit_outcome(code, false, outcomes);
		return;
	}
	emit_side_number(code, left, R8);
	if (is_negative && field_is_unsigned_or_error(left->value.field))
		emit_branch_constant(code, BPF_JGE, R8, -MOST_ERRNO, outcomes.yes);
	emit_constant(code, R0, mask);
	emit_alu(code, BPF_AND, R8, R0);
	if (right->mask)
		emit_decision_constant(code, BPF_JEQ, R8, (uint64_t)right->integer, outcomes);
	else
		emit_decision_constant(code, BPF_JNE, R8, 0, outcomes);
}

void emit_compare_number(struct code *code, enum test_kind kind, const struct side *left,
			 const struct filter_operand *right, struct outcomes outcomes)
{
	if (kind == TEST_BITS)
		emit_has_bits(code, left, right, outcomes);
	else
		emit_in_range(code, left, passing_values(kind, left, right), outcomes);
}

static uint8_t branch_for(enum test_kind kind, bool is_signed)
{
	switch (kind) {
	case TEST_LESS:
		return is_signed ? BPF_JSLT : BPF_JLT;
	case TEST_AT_MOST:
		return is_signed ? BPF_JSLE : BPF_JLE;
	case TEST_GREATER:
		return is_signed ? BPF_JSGT : BPF_JGT;
	case TEST_AT_LEAST:
		return is_signed ? BPF_JSGE : BPF_JGE;
	default:
		return BPF_JEQ;
	}
}

static void emit_compare_integers(struct code *code, enum test_kind kind, const struct side *left,
				  const struct side *right, struct outcomes outcomes)
{
	bool is_left_signed = field_value_is_signed(&left->value);
	bool is_right_signed = field_value_is_signed(&right->value);
	bool holds_if_less = kind == TEST_LESS || kind == TEST_AT_MOST;
	bool holds_if_greater = kind == TEST_GREATER || kind == TEST_AT_LEAST;

	emit_side_number(code, left, R8);
	emit_side_number(code, right, R9);
	if (kind == TEST_BITS) {
		emit_alu(code, BPF_AND, R8, R9);
		emit_decision_constant(code, BPF_JNE, R8, 0, outcomes);
		return;
	}
	if (is_left_signed && !is_right_signed)
		emit_branch_constant(code, BPF_JSLT, R8, 0,
				     holds_if_less ? outcomes.yes : outcomes.no);
	if (is_right_signed && !is_left_signed)
		emit_branch_constant(code, BPF_JSLT, R9, 0,
				     holds_if_greater ? outcomes.yes : outcomes.no);
	emit_decision(code, branch_for(kind, is_left_signed && is_right_signed), R8, R9, outcomes);
}

void emit_compare_numbers(struct code *code, enum test_kind kind, const struct side *left,
			  const struct side *right, struct outcomes outcomes)
{
	unsigned size = is_float(left) ? left->place.size : sizeof(double);

	if (!is_float(left) && !is_float(right)) {
		emit_compare_integers(code, kind, left, right, outcomes);
	} else if (kind == TEST_BITS) {
		emit_outcome(code, false, outcomes);
	} else {
		emit_rank(code, left, size, R8, outcomes.no);
		emit_rank(code, right, size, R9, outcomes.no);
		emit_decision(code, branch_for(kind, true), R8, R9, outcomes);
	}
}

#include "resolver/plan/formula.h"
#include "tests/unit/suite.h"

#include <glib.h>

static const struct {
	enum operation operation;
	int64_t left, right;
	bool has_value;
	int64_t result;
} cases[] = {
	{OPERATION_SUBTRACT, 3, 5, true, -2},
	{OPERATION_DIVIDE, -2, 2, true, INT64_MAX},
	{OPERATION_DIVIDE_SIGNED, -7, 2, true, -3},
	{OPERATION_DIVIDE_SIGNED, INT64_MIN, -1, true, INT64_MIN},
	{OPERATION_REMAINDER_SIGNED, -7, 2, true, -1},
	{OPERATION_REMAINDER_SIGNED, INT64_MIN, -1, true, 0},
	{OPERATION_DIVIDE, 1, 0, false, 0},
	{OPERATION_REMAINDER, 1, 0, false, 0},
	{OPERATION_SHIFT_LEFT, 1, 64, true, 0},
	{OPERATION_SHIFT_RIGHT, -1, 63, true, 1},
	{OPERATION_SHIFT_RIGHT_SIGNED, -8, 200, true, -1},
	{OPERATION_REVERSE_BYTES, 0x1f90, 48, true, 0x901f},
	{OPERATION_LESS, -1, 1, true, 0},
	{OPERATION_LESS_SIGNED, -1, 1, true, 1},
	{OPERATION_EXTEND, -1, 5, true, 31},
	{OPERATION_EXTEND_SIGNED, 0x3d, 5, true, -3},
	{OPERATION_MINIMUM, UINT64_MAX, 3, true, 3},
	{OPERATION_MINIMUM, 2, 3, true, 2},
	{OPERATION_BELOW, 8, 9, true, 8},
	{OPERATION_BELOW, 9, 9, false, 0},
	{OPERATION_BELOW, UINT64_MAX, 9, false, 0},
	{OPERATION_PROVIDED, 9, 1, true, 9},
	{OPERATION_PROVIDED, 9, 0, false, 0},
};

START_TEST(operations_are_defined_for_all_inputs)
{
	uint64_t result = 0;
	bool has_value =
		operation_apply(cases[_i].operation, cases[_i].left, cases[_i].right, &result);

	ck_assert_int_eq(has_value, cases[_i].has_value);
	ck_assert_int_eq(has_value ? result : 0, cases[_i].result);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("formula");
	TCase *tests = tcase_create("formula");

	tcase_add_loop_test(tests, operations_are_defined_for_all_inputs, 0, G_N_ELEMENTS(cases));
	suite_add_tcase(suite, tests);
	return suite;
}

/* The block of values that an engine writes for a hit. */
#include "fs/record/values.h"
#include "tests/unit/suite.h"

static void add_field(struct site *site, enum field_kind kind, uint8_t size, uint16_t count)
{
	struct field *field = field_new("field", kind);

	field->size = size;
	field->count = count;
	if (size && !count)
		field->number = formula_new(&(struct formula_step){FORMULA_CONSTANT, 0}, 1);
	g_ptr_array_add(site->fields, field);
}

static void assert_at(const struct record_value *value, uint32_t offset, uint32_t size,
		      uint32_t status_offset)
{
	ck_assert_uint_eq(value->offset, offset);
	ck_assert_uint_eq(value->size, size);
	ck_assert_uint_eq(value->status_offset, status_offset);
}

START_TEST(test_values_are_aligned_without_padding)
{
	owned(plan) plan = plan_new(PLAN_PROGRAM);
	owned(site) site = site_new();
	struct record_layout layout;

	add_field(site, FIELD_BOOL, 1, 0);
	add_field(site, FIELD_SIGNED, 2, 3);
	add_field(site, FIELD_UNKNOWN, 0, 0);
	add_field(site, FIELD_SYMBOL, 4, 0);
	add_field(site, FIELD_STRING, 0, 0);
	record_layout_init(&layout, plan, site);
	assert_at(&layout.fields[4], 16, 8, 46);
	assert_at(&layout.address, 24, 8, 47);
	assert_at(&layout.fields[3], 32, 4, 45);
	assert_at(&layout.fields[1], 36, 6, 44);
	assert_at(&layout.fields[0], 42, 1, 43);
	ck_assert_uint_eq(layout.fields[2].size, 0);
	ck_assert_uint_eq(layout.size, 48);
	record_layout_clear(&layout);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("record");
	TCase *all = tcase_create("record");

	tcase_add_test(all, test_values_are_aligned_without_padding);
	suite_add_tcase(suite, all);
	return suite;
}

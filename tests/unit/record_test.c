/* The block of values that an engine writes for a hit. */
#include "tests/unit/sample.h"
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
	ck_assert_uint_eq(layout.frame.size, 0);
	ck_assert_uint_eq(layout.size, 48);
	record_layout_clear(&layout);
}
END_TEST

/* Of the sample's fields in turn: `w` for whole, `c` for cut, `f` for faulted. */
static char *statuses_of(const struct sample *sample)
{
	owned(event_source) source = sample_source(false);
	GString *text = g_string_new(NULL);
	struct journal journal;

	journal_init(&journal, 4096, false);

	struct hit hit = event_hit(sample_add(source, 0, sample, &journal));
	for (unsigned i = 0; i < hit.site->field_count; i++) {
		enum value_status status = record_status(&hit.site->record.fields[i], hit.values);

		g_string_append_c(text, status == VALUE_WHOLE ? 'w'
					: status == VALUE_CUT ? 'c'
							      : 'f');
	}
	journal_destroy(&journal);
	return g_string_free(text, FALSE);
}

START_TEST(test_each_value_has_its_own_status)
{
	g_autofree char *no_string = statuses_of(&(struct sample){.p = 1});
	g_autofree char *null_pointer = statuses_of(&(struct sample){.text = ""});

	ck_assert_str_eq(no_string, "wwwwfw");
	ck_assert_str_eq(null_pointer, "wwwwwf");
}
END_TEST

START_TEST(test_a_name_is_padded_whatever_follows_it)
{
	static const char *const texts[] = {NULL, "a string that is longer than any name"};
	owned(event_source) source = sample_source(false);
	char name[COMM_SIZE] = "";
	struct journal journal;

	memset(name, 'x', _i);
	journal_init(&journal, 4096, false);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		struct sample sample = {.comm = name, .text = texts[i]};

		ck_assert_mem_eq(sample_add(source, 0, &sample, &journal)->data, name, COMM_SIZE);
	}
	journal_destroy(&journal);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("record");
	TCase *all = tcase_create("record");

	tcase_add_test(all, test_values_are_aligned_without_padding);
	tcase_add_test(all, test_each_value_has_its_own_status);
	tcase_add_loop_test(all, test_a_name_is_padded_whatever_follows_it, 0, COMM_SIZE);
	suite_add_tcase(suite, all);
	return suite;
}

#include "fs/stream/slot_keys.h"
#include "tests/unit/sample.h"
#include "tests/unit/suite.h"

static struct event_source *source;
static struct journal journal;

static void setup(void)
{
	source = sample_source(false);
	source->aggregation = aggregation_parse("n text", "", source->layout->plan, NULL);
	journal_init(&journal, 1 << 16, false);
}

static void teardown(void)
{
	journal_destroy(&journal);
	sample_source_free(source);
}

static void add(uint32_t slot, int n, const char *text)
{
	slot_keys_add(&source->slot_keys, slot, source->aggregation,
		      sample_add(source, 0, &(struct sample){.n = n, .text = text}, &journal));
}

static struct row_key *find(uint32_t slot)
{
	return slot_keys_find(&source->slot_keys, slot);
}

START_TEST(test_slots_share_a_key_until_the_last_is_forgotten)
{
	ck_assert_ptr_null(find(0));
	add(0, 1, "a");
	add(9, 2, "b");
	add(10, 1, "a");
	add(9, 3, "c");
	ck_assert_ptr_eq(find(0), find(10));
	ck_assert_str_eq(find(9)->text, "3 \"c\"");

	slot_keys_forget(&source->slot_keys, 0, 10);
	ck_assert_ptr_null(find(0));
	ck_assert_ptr_null(find(9));
	ck_assert_str_eq(find(10)->text, "1 \"a\"");
	slot_keys_forget(&source->slot_keys, 10, 10);
	ck_assert_uint_eq(source->slot_keys.bytes, 0);
}
END_TEST

/* A key that had only some of its slots would get a row that is too small. */
START_TEST(test_a_full_table_still_takes_the_keys_that_it_has)
{
	g_autofree char *text = g_strnfill(4000, 'x');
	int slots = 9000;

	for (int slot = 0; slot < slots; slot++)
		add(slot, slot, text);
	ck_assert_ptr_null(find(slots - 1));
	ck_assert_uint_lt(source->slot_keys.bytes, 33 << 20);
	add(slots, 5, text);
	ck_assert_ptr_nonnull(find(slots));
	ck_assert_ptr_eq(find(slots), find(5));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("slot_keys");
	TCase *all = tcase_create("slot_keys");

	tcase_add_checked_fixture(all, setup, teardown);
	tcase_add_test(all, test_slots_share_a_key_until_the_last_is_forgotten);
	tcase_add_test(all, test_a_full_table_still_takes_the_keys_that_it_has);
	suite_add_tcase(suite, all);
	return suite;
}

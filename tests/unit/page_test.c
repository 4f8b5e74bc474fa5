#include "fs/engine/ring/page.h"
#include "tests/unit/suite.h"

#include <kbuffer.h>

#define PAGE_BYTES 4096
#define LONGEST_SHORT_RECORD 28

static uint32_t *add_entry(uint32_t *words, GRand *random)
{
	static const uint32_t types[] = {ENTRY_LONG_RECORD, ENTRY_PADDING, ENTRY_LONG_DELTA,
					 ENTRY_TIME};
	uint32_t type = g_rand_boolean(random)
				? types[g_rand_int_range(random, 0, G_N_ELEMENTS(types))]
				: (uint32_t)g_rand_int_range(random, 1, LONGEST_SHORT_RECORD + 1);

	words[0] = type | (uint32_t)g_rand_int_range(random, 1, 1 << ENTRY_DELTA_BITS)
				  << ENTRY_TYPE_BITS;
	if (type == ENTRY_LONG_RECORD || type == ENTRY_PADDING) {
		words[1] = ENTRY_WORD * g_rand_int_range(random, 2, 64);
		return words + 1 + words[1] / ENTRY_WORD;
	}
	words[1] = g_rand_int_range(random, 0, 1000);
	return words + (type > ENTRY_PADDING ? 2 : 1 + type);
}

START_TEST(test_a_page_reads_as_libtraceevent_reads_it)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	g_autofree struct ring_page *page = g_malloc0(PAGE_BYTES);
	struct kbuffer *oracle = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
	uint32_t *words = (uint32_t *)page->entries;
	unsigned long long time;
	struct record record;
	unsigned count = 0;

	while ((uint8_t *)words < page->entries + PAGE_BYTES - 512)
		words = add_entry(words, random);
	page->time = g_rand_int(random);
	page->commit = ((uint8_t *)words - page->entries) | (_i % 2 ? PAGE_FOLLOWS_LOSS : 0);
	kbuffer_load_subbuffer(oracle, page);

	struct page_walk walk = page_walk_start(page, PAGE_BYTES);
	for (const void *data = kbuffer_read_event(oracle, &time); data;
	     data = kbuffer_next_event(oracle, &time), count++) {
		ck_assert(page_walk_next(&walk, &record));
		ck_assert_ptr_eq(record.data, data);
		ck_assert_uint_eq(record.size, kbuffer_event_size(oracle));
		ck_assert_uint_eq(record.time, time);
	}
	ck_assert(!page_walk_next(&walk, &record));
	ck_assert_uint_gt(count, 10);
	kbuffer_free(oracle);
}
END_TEST

START_TEST(test_no_record_lies_outside_a_page_of_noise)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	g_autofree struct ring_page *page = g_malloc(PAGE_BYTES);
	const uint8_t *end = (const uint8_t *)page + PAGE_BYTES;
	struct record record;

	for (size_t i = 0; i < PAGE_BYTES / ENTRY_WORD; i++)
		((uint32_t *)page)[i] = g_rand_int(random) >> (i < 4 || _i % 2 ? 0 : 22) & ~3U;

	struct page_walk walk = page_walk_start(page, PAGE_BYTES);
	while (page_walk_next(&walk, &record))
		ck_assert(record.data >= page->entries && record.data + record.size <= end);
	ck_assert(walk.next <= end);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("page");
	TCase *tests = tcase_create("page");

	tcase_add_loop_test(tests, test_a_page_reads_as_libtraceevent_reads_it, 0, 40);
	tcase_add_loop_test(tests, test_no_record_lies_outside_a_page_of_noise, 0, 40);
	suite_add_tcase(suite, tests);
	return suite;
}

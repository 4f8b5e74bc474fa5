/* The budget for rings, and the reader's side of a ring whose writer is played by the test. */
#include "fs/engine/ring/queue.h"
#include "tests/unit/suite.h"

#define KIB ((size_t)1 << 10)
#define MIB (KIB << 10)
#define GIB (MIB << 10)

static struct ring_share take(struct ring_budget *budget)
{
	struct ring_share share = budget_choose(budget);

	budget->used.captures++;
	budget->used.rings += share.count;
	budget->used.bytes += share.count * share.size;
	return share;
}

static struct ring_budget budget_of(size_t memory, unsigned cpus, size_t page)
{
	return (struct ring_budget){.memory = memory, .page = page, .cpus = cpus};
}

static void check_all_fit(struct ring_budget budget)
{
	bool is_sound = true;

	for (int probe = 0; probe < 512 + 1; probe++) {
		struct ring_share share = take(&budget);

		is_sound &= share.count >= 1 && share.count <= MIN(budget.cpus, MOST_RINGS) &&
			    share.size >= MAX(budget.page, 16 * KIB) &&
			    !(share.size & (share.size - 1));
	}
	ck_assert_msg(is_sound, "%zu bytes, %u CPUs", budget.memory, budget.cpus);
	ck_assert_uint_le(budget.used.bytes, budget.memory);
	ck_assert_uint_le(budget.used.rings, MOST_RINGS_IN_ALL);
}

START_TEST(test_512_probes_and_a_change_fit_the_default_memory)
{
	static const unsigned cpus[] = {1, 2, 3, 16, 47, 48, 240, 4096};

	for (unsigned i = 0; i < G_N_ELEMENTS(cpus); i++) {
		for (size_t machine = 192 * MIB; machine < 8192 * GIB; machine += machine / 3) {
			check_all_fit(budget_of(machine / 16, cpus[i], 4 * KIB));
			if (machine >= 576 * MIB)
				check_all_fit(budget_of(machine / 16, cpus[i], 64 * KIB));
		}
	}
}
END_TEST

static void check_first(struct ring_budget budget, unsigned count, size_t size)
{
	struct ring_share share = budget_choose(&budget);

	ck_assert_uint_eq(share.count, count);
	ck_assert_uint_eq(share.size, size);
}

START_TEST(test_the_first_probe_has_a_48th_of_the_memory)
{
	check_first(budget_of(GIB, 2, 4 * KIB), 2, 4 * MIB);
	check_first(budget_of(64 * MIB, 2, 4 * KIB), 2, 512 * KIB);
	check_first(budget_of(64 * MIB, 2, 64 * KIB), 2, 512 * KIB);
	check_first(budget_of(32 * GIB, 240, 64 * KIB), MOST_RINGS, 4 * MIB);
	check_first(budget_of(MIB, 2, 4 * KIB), 2, 64 * KIB);
}
END_TEST

static void check_buffer(size_t buffer, struct ring_budget budget, unsigned count, size_t size)
{
	budget.buffer = buffer;
	check_first(budget, count, size);
}

START_TEST(test_a_buffer_is_as_near_as_a_ring_can_be)
{
	check_buffer(100 * KIB, budget_of(GIB, 2, 4 * KIB), 2, 64 * KIB);
	check_buffer(GIB, budget_of(2 * GIB, 2, 4 * KIB), 2, GIB);
	check_buffer(GIB, budget_of(2 * GIB - 1, 2, 4 * KIB), 0, 0);
	check_buffer(4 * KIB, budget_of(GIB, 2, 4 * KIB), 2, 16 * KIB);
	check_buffer(4 * KIB, budget_of(GIB, 2, 64 * KIB), 2, 64 * KIB);
	check_buffer(4 * KIB, budget_of(16 * KIB, 4, 4 * KIB), 1, 16 * KIB);
	check_buffer(4 * KIB, budget_of(4 * KIB, 4, 4 * KIB), 0, 0);
}
END_TEST

#define RING_SIZE 2048
#define RECORD_SIZE 64UL /* with the ring's own header */

static _Alignas(8) uint8_t data[RING_SIZE];
static _Atomic unsigned long consumer, producer;
static const struct ring ring = {
	.size = RING_SIZE, .consumer = &consumer, .producer = &producer, .data = data};
static struct ring_state state;
static struct ring_queue queue;

static void begin(void)
{
	consumer = producer = state.refused = 0;
	queue_init(&queue, &ring, &state);
}

/* Returns the record's length, which has the busy bit. */
static uint32_t *reserve(uint64_t time, uint32_t refused)
{
	uint32_t *length = (uint32_t *)(data + producer % RING_SIZE);

	*length = (RECORD_SIZE - BPF_RINGBUF_HDR_SZ) | BPF_RINGBUF_BUSY_BIT;
	*(struct record_header *)(length + 2) =
		(struct record_header){.time = time, .refused = refused};
	producer += RECORD_SIZE;
	return length;
}

static void commit(uint32_t *length)
{
	*length &= ~BPF_RINGBUF_BUSY_BIT;
}

static void send_records(uint64_t first, uint64_t last)
{
	for (uint64_t time = first; time <= last; time++) {
		if (producer + RECORD_SIZE - consumer >= RING_SIZE)
			state.refused++;
		else
			commit(reserve(time, state.refused));
	}
}

/* A round gives each record's time, and "-N" for a gap. */
static void check_round(const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (queue_begin_round(&queue); queue.time != QUEUE_EMPTY; queue_consume(&queue))
		g_string_append_printf(text, "%s%lld", text->len ? " " : "",
				       queue.lost ? -(long long)queue.lost : (long long)queue.time);
	ck_assert_str_eq(text->str, expected);
}

START_TEST(test_each_gap_stands_in_its_place)
{
	send_records(1, 2);
	state.refused += 3;
	send_records(6, 6);
	state.refused += 4;
	check_round("1 2 -3 6 -4");
	ck_assert(!queue_has_news(&queue));
	send_records(11, 11);
	check_round("11");
}
END_TEST

START_TEST(test_a_writer_that_was_held_up_counts_no_gap_twice)
{
	state.refused = 2;
	send_records(3, 3);
	commit(reserve(1, 0));
	send_records(4, 4);
	check_round("-2 3 1 4");
}
END_TEST

START_TEST(test_a_record_that_is_being_written_is_overtaken_and_keeps_its_room)
{
	send_records(1, 1);
	uint32_t *first = reserve(2, 0), *second = reserve(3, 0);
	send_records(4, 4);
	check_round("1 4");
	ck_assert(queue_has_news(&queue));
	commit(second);
	send_records(5, 5);
	check_round("3 5");
	ck_assert_uint_eq(consumer, RECORD_SIZE);
	commit(first);
	check_round("2");
	ck_assert_uint_eq(consumer, producer);
	ck_assert(!queue_has_news(&queue));
}
END_TEST

START_TEST(test_too_many_of_those_hold_back_what_follows)
{
	uint32_t *busy[MOST_OVERTAKEN + 1];

	for (unsigned i = 0; i < G_N_ELEMENTS(busy); i++)
		busy[i] = reserve(1 + i, 0);
	send_records(99, 99);
	state.refused++;
	check_round("");
	commit(busy[0]);
	check_round("1 99 -1");
}
END_TEST

START_TEST(test_trimming_drops_an_overtaken_record_once_it_is_written)
{
	uint32_t *busy = reserve(1, 0);

	send_records(2, 24);
	queue_trim(&queue, 24 * RECORD_SIZE, 2 * RECORD_SIZE);
	ck_assert_uint_eq(consumer, 0);
	ck_assert(!queue_set_threshold(&queue, 24 * RECORD_SIZE));
	commit(busy);
	queue_trim(&queue, 24 * RECORD_SIZE, 2 * RECORD_SIZE);
	ck_assert_uint_eq(consumer, 22 * RECORD_SIZE);
	check_round("-22 23 24");
}
END_TEST

START_TEST(test_a_loss_too_large_for_the_header_adds_up)
{
	send_records(1, 1);
	state.refused = (UINT64_C(1) << 32) + 5;
	send_records(2, 2);
	check_round("1 -5 2 -4294967296");
	state.refused++;
	send_records(3, 3);
	check_round("-1 3");
}
END_TEST

START_TEST(test_trimming_keeps_the_newest_once_the_threshold_is_passed)
{
	send_records(1, 23);
	queue_trim(&queue, 24 * RECORD_SIZE, 2 * RECORD_SIZE);
	ck_assert(queue_set_threshold(&queue, 24 * RECORD_SIZE));
	ck_assert_uint_eq(consumer, 0);

	send_records(24, 40);
	ck_assert(!queue_set_threshold(&queue, 24 * RECORD_SIZE));
	queue_trim(&queue, 24 * RECORD_SIZE, 2 * RECORD_SIZE);
	ck_assert(queue_set_threshold(&queue, 24 * RECORD_SIZE));
	ck_assert_uint_eq(state.threshold, (29 + 24) * RECORD_SIZE);
	send_records(41, 41);
	check_round("-29 30 31 -9 41");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("rings");
	TCase *budget = tcase_create("budget"), *reading = tcase_create("reading");

	tcase_add_test(budget, test_512_probes_and_a_change_fit_the_default_memory);
	tcase_add_test(budget, test_the_first_probe_has_a_48th_of_the_memory);
	tcase_add_test(budget, test_a_buffer_is_as_near_as_a_ring_can_be);
	suite_add_tcase(suite, budget);
	tcase_add_checked_fixture(reading, begin, NULL);
	tcase_add_test(reading, test_each_gap_stands_in_its_place);
	tcase_add_test(reading, test_a_writer_that_was_held_up_counts_no_gap_twice);
	tcase_add_test(reading,
		       test_a_record_that_is_being_written_is_overtaken_and_keeps_its_room);
	tcase_add_test(reading, test_too_many_of_those_hold_back_what_follows);
	tcase_add_test(reading, test_trimming_drops_an_overtaken_record_once_it_is_written);
	tcase_add_test(reading, test_a_loss_too_large_for_the_header_adds_up);
	tcase_add_test(reading, test_trimming_keeps_the_newest_once_the_threshold_is_passed);
	suite_add_tcase(suite, reading);
	return suite;
}

/* Random keys and values, counted by the kernel, against row_key_new and aggregation_value. */
#include "fs/engine/summary/count_code.h"
#include "fs/engine/summary/harvest.h"
#include "fs/engine/summary/internal.h"
#include "fs/summary/buckets.h"
#include "fs/summary/row_key.h"
#include "tests/differential/chance.h"
#include "tests/differential/checks.h"
#include "tests/differential/subject.h"

#define RUNS 96
#define CPUS 3

struct counted_row {
	struct totals totals;
	GHashTable *buckets; /* the count of each */
};

struct count_trial {
	struct count_taker taker;
	char *what;
	const struct aggregation *aggregation;
	struct counts *counts;
	struct harvest *harvest;
	GHashTable *slots;    /* the text of each one's key */
	GHashTable *expected; /* struct counted_row, by that text */
	GHashTable *found;
};

static void counted_row_free(struct counted_row *row)
{
	g_hash_table_unref(row->buckets);
	g_free(row);
}

static GHashTable *rows_by_text(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				     (GDestroyNotify)counted_row_free);
}

static struct counted_row *row_of(GHashTable *rows, const char *text)
{
	struct counted_row *row = g_hash_table_lookup(rows, text);

	if (!row) {
		row = g_new0(struct counted_row, 1);
		row->buckets = g_hash_table_new(NULL, NULL);
		g_hash_table_insert(rows, g_strdup(text), row);
	}
	return row;
}

static void fill_bucket(struct counted_row *row, unsigned bucket, uint64_t count)
{
	gpointer key = GUINT_TO_POINTER(bucket);

	count += GPOINTER_TO_SIZE(g_hash_table_lookup(row->buckets, key));
	g_hash_table_insert(row->buckets, key, GSIZE_TO_POINTER(count));
}

static struct counted_row *row_of_slot(struct count_taker *taker, uint32_t slot)
{
	struct count_trial *trial = (struct count_trial *)taker;
	const char *text =
		slot == NO_SLOT ? "" : g_hash_table_lookup(trial->slots, GUINT_TO_POINTER(slot));

	if (!text)
		give_up("%s\nSlot %u has counts and no key.", trial->what, slot);
	return row_of(trial->found, text);
}

static void add_totals(struct count_taker *taker, uint32_t slot, const struct totals *totals)
{
	totals_add(&row_of_slot(taker, slot)->totals, totals);
}

static void add_bucket(struct count_taker *taker, uint32_t slot, unsigned bucket, uint64_t count)
{
	fill_bucket(row_of_slot(taker, slot), bucket, count);
}

static void add_lost(struct count_taker *taker, G_GNUC_UNUSED uint64_t lost)
{
	give_up("%s\nEvents are lost.", ((struct count_trial *)taker)->what);
}

static void forget_slots(struct count_taker *taker, uint32_t first_slot, uint32_t slots)
{
	for (uint32_t slot = first_slot; slot < first_slot + slots; slot++)
		g_hash_table_remove(((struct count_trial *)taker)->slots, GUINT_TO_POINTER(slot));
}

static void take(struct count_trial *trial)
{
	harvest_close(trial->harvest);
	harvest_take(trial->harvest, &trial->taker, NULL);
}

/* Names the slot if the latest run has sent a key, and says whether it has. */
static bool read_key(struct count_trial *trial, const char *text)
{
	const struct ring *ring = counts_key_ring(trial->counts);

	if (!ring || *ring->consumer == *ring->producer)
		return false;

	uint32_t slot = ((const struct record_header *)ring_record(ring, *ring->consumer))->refused;
	if (slot == NO_SLOT ||
	    !g_hash_table_insert(trial->slots, GUINT_TO_POINTER(slot), g_strdup(text)))
		give_up("%s\n%s has no slot of its own.", trial->what, text);
	harvest_name_slot(trial->harvest, slot);
	*ring->consumer = *ring->producer;
	return true;
}

static void expect(struct count_trial *trial, const char *text, const struct event *event)
{
	struct counted_row *row = row_of(trial->expected, text);
	struct totals one = {.count = 1};

	if (aggregation_value(trial->aggregation, event, &one.sum)) {
		one.known = 1;
		one.min = one.max = one.sum;
		fill_bucket(row, bucket_of(one.sum), 1);
	}
	totals_add(&row->totals, &one);
}

/* Gives the scratch what the code before counting has set, and the filter does not need. */
static void finish_record(const struct event *event, struct scratch *scratch)
{
	const struct site_layout *sites = event->site->event_layout->sites;

	scratch->header.site = event->site - sites;
	scratch->header.cpu = event->cpu;
	scratch->size = sizeof(struct record_header) + ((event->hit_size + 7) & ~7U);
	scratch->begin_size =
		event->begin ? sizeof(struct record_header) + ((event->begin_size + 7) & ~7U) : 0;
}

/* Each hit comes twice, with other bytes after its strings, which must not make another key. */
static void run_hit(const struct rig *rig, int program, struct count_trial *trial,
		    struct event *event)
{
	event->cpu %= CPUS;

	owned(row_key) key =
		trial->aggregation->key_count ? row_key_new(trial->aggregation, event) : NULL;
	g_autofree char *text = key ? g_strconcat(key->text, "\n", key->json, NULL) : g_strdup("");

	for (int time = 0; time < 2; time++) {
		memset(rig->scratch->values + event->hit_size, time, sizeof(uint64_t));
		finish_record(event, rig->scratch);
		rig_run(rig, program);
		expect(trial, text, event);
		if (read_key(trial, text) && time)
			give_up("%s\n%s is sent again.", trial->what, text);
	}
}

static bool have_same_buckets(const struct counted_row *one, const struct counted_row *other)
{
	GHashTableIter each;
	gpointer bucket, count;

	g_hash_table_iter_init(&each, one->buckets);
	while (g_hash_table_iter_next(&each, &bucket, &count))
		if (g_hash_table_lookup(other->buckets, bucket) != count)
			return false;
	return g_hash_table_size(one->buckets) == g_hash_table_size(other->buckets);
}

static void compare_rows(const struct count_trial *trial)
{
	GHashTableIter each;
	const char *text;
	const struct counted_row *expected;

	g_hash_table_iter_init(&each, trial->expected);
	while (g_hash_table_iter_next(&each, (gpointer *)&text, (gpointer *)&expected)) {
		const struct counted_row *found = row_of(trial->found, text);

		if (memcmp(&found->totals, &expected->totals, sizeof(struct totals)) != 0)
			give_up("%s\nThe totals differ for %s", trial->what, text);
		if (!have_same_buckets(found, expected))
			give_up("%s\nThe buckets differ for %s", trial->what, text);
	}
}

static struct aggregation *any_aggregation(const struct subject *subject, char **what)
{
	static const char *const names[] = {
		"f0", "f1", "f2",   "f3",  "f4",  "f5",	      "f0",    "f1",   "f2",	   "f3",
		"f4", "f5", "time", "cpu", "tid", "duration", "probe", "comm", "function", "point"};

	for (;;) {
		g_autoptr(GString) by = g_string_new(NULL);
		const char *value = one_in(30) ? "" : ANY_OF(names);

		for (unsigned left = one_in(20)	 ? MOST_KEY_FIELDS
				     : one_in(6) ? 0
						 : 1 + below(3);
		     left; left--)
			g_string_append_printf(by, " %s", ANY_OF(names));

		struct aggregation *aggregation =
			aggregation_parse(by->str, value, subject->layout->plan, NULL);
		if (aggregation) {
			*what = g_strdup_printf("by%s; value %s", by->str, value);
			return aggregation;
		}
	}
}

static int compile_counting(const struct rig *rig, const struct count_trial *trial)
{
	owned(code) code = rig_code(rig);
	struct label unsent = code_label(code);

	emit_counting(code, trial->counts, unsent);
	code_place(code, unsent);
	return rig_load(code, false, trial->what);
}

/* As a program that is preempted while it counts, and one that goes on. */
static void add_writers(const struct count_trial *trial, int64_t change)
{
	counts_shared(trial->counts)->cpus[0].writers += change;
}

static void run_trial(const struct rig *rig, const struct subject *subject,
		      struct count_trial *trial, struct tally *tally)
{
	owned_fd program = compile_counting(rig, trial);
	int64_t preempted = one_in(4) ? 1 << (below(GENERATIONS) * WRITER_BITS) : 0;
	unsigned resumed_at = below(2 * RUNS);

	counts_set_output(trial->counts, true, false);
	add_writers(trial, preempted);
	for (unsigned run = 0; run < RUNS; run++) {
		g_autofree struct event *event = subject_hit(subject, rig->scratch);
		unsigned rows = g_hash_table_size(trial->expected);

		run_hit(rig, program, trial, event);
		++*(g_hash_table_size(trial->expected) > rows ? &tally->yes : &tally->no);
		if (run == resumed_at)
			add_writers(trial, -preempted);
		if (one_in(RUNS / 3))
			take(trial);
	}
	take(trial);
	compare_rows(trial);
}

void check_counts(const struct rig *rig, struct tally *tally)
{
	owned(subject) subject = subject_new();
	g_autofree char *what = NULL;
	owned(aggregation) aggregation = any_aggregation(subject, &what);
	struct engine engine = {.cpus = CPUS, .clock_offset = subject->clock_offset};
	struct ring bell;
	struct count_options options = {&engine, aggregation, subject->layout, .bell = &bell};
	GError *error = NULL;

	engine.features.has_sleepable_uprobes = !one_in(4) && rig->has_atomics;

	owned(counts) counts = ring_open(&bell, "bell", getpagesize(), &error)
				       ? counts_new(&options, &error)
				       : NULL;
	if (!counts)
		give_up("%s", error->message);

	owned(harvest) harvest = harvest_new(counts);
	g_autoptr(GHashTable) slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) expected = rows_by_text();
	g_autoptr(GHashTable) found = rows_by_text();
	struct count_trial trial = {{add_totals, add_bucket, add_lost, forget_slots},
				    what,
				    aggregation,
				    counts,
				    harvest,
				    slots,
				    expected,
				    found};

	run_trial(rig, subject, &trial, tally);
	ring_close(&bell);
}

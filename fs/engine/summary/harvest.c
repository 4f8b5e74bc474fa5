/*
 * A closed generation is quiet once its last writer has left. Its counts then agree with its sums,
 * and its slots can be freed. But a program can be preempted for as long as the scheduler likes.
 * So counts are always taken by atomic exchange, and a generation that does not fall quiet keeps
 * its slots: what the writer still adds is taken next time.
 */
#include "fs/engine/summary/harvest.h"

#include "fs/engine/summary/internal.h"

#include <stdatomic.h>

#define MOST_WAIT_MICROSECONDS 10000
#define PAUSE_MICROSECONDS 50
#define SPINS 1000

/* How long a slot with a user stack should last, in ns. */
#define STACK_LIFE UINT64_C(1000000000)

struct taken_totals {
	uint32_t slot;
	uint64_t latest;
	struct totals totals;
};

struct taken_bucket {
	uint32_t slot;
	unsigned bucket;
	uint64_t count;
};

enum slot_state {
	SLOT_UNNAMED,
	SLOT_NAMED,
	SLOT_OUTDATED,
};

struct harvest {
	struct counts *counts;
	unsigned open;	 /* the generation */
	bool was_quiet;	 /* the other one, when it was closed */
	GArray *totals;	 /* struct taken_totals */
	GArray *buckets; /* struct taken_bucket */

	/* By slot, a value that was taken while it had a writer: a struct totals's `min`. */
	GHashTable *former_values;

	/* With keys. */
	uint8_t *states; /* enum slot_state, for each slot */
	unsigned named[GENERATIONS];
	unsigned sent_keys; /* of the closed generation */
};

static uint64_t kernel_time(const struct counts *counts)
{
	return record_clock() - counts->options.engine->clock_offset;
}

struct harvest *harvest_new(struct counts *counts)
{
	struct harvest *harvest = g_new(struct harvest, 1);

	*harvest = (struct harvest){
		.counts = counts,
		.was_quiet = true,
		.totals = g_array_new(FALSE, FALSE, sizeof(struct taken_totals)),
		.buckets = g_array_new(FALSE, FALSE, sizeof(struct taken_bucket)),
		.former_values = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.states = counts->has_keys ? g_new0(uint8_t, (size_t)GENERATIONS * SLOTS) : NULL,
	};
	counts_shared(counts)->deadline = kernel_time(counts) + STACK_LIFE;
	return harvest;
}

void harvest_free(struct harvest *harvest)
{
	g_array_unref(harvest->totals);
	g_array_unref(harvest->buckets);
	g_hash_table_unref(harvest->former_values);
	g_free(harvest->states);
	g_free(harvest);
}

static struct slot *slot_at(const struct counts *counts, uint32_t slot)
{
	return (struct slot *)(counts->slots->memory + (size_t)slot * counts->slot_size);
}

static struct cell *cells_of(const struct counts *counts, unsigned generation)
{
	return (struct cell *)(counts->shared->memory + counts_shared_size(counts)) +
	       (size_t)generation * CELLS;
}

/* Most words are 0, and a look costs far less than an exchange. */
static uint64_t take_word(_Atomic uint64_t *word)
{
	return atomic_load_explicit(word, memory_order_relaxed) ? atomic_exchange(word, 0) : 0;
}

static __int128 number_of_rank(uint64_t rank, enum number_kind kind)
{
	return kind == NUMBER_SIGNED ? (__int128)rank + INT64_MIN : rank;
}

/*
 * Adds them to `totals`, whose `known` then says whether it has extremes. A word that is still 0
 * either means the same as the other, or was emptied while a writer was between the two.
 */
static void take_sums(struct sums *sums, enum number_kind kind, struct totals *totals)
{
	uint64_t greatest = take_word(&sums->greatest), least = take_word(&sums->least);
	__int128 high = (int64_t)take_word(&sums->high);
	struct totals more = {
		.known = greatest || least,
		.sum = high * ((__int128)1 << 64) + (int64_t)take_word(&sums->low),
		.min = number_of_rank(least ? ~least : greatest, kind),
		.max = number_of_rank(greatest ?: ~least, kind),
	};

	totals_add(totals, &more);
}

/* A writer's value can have been taken among the extremes before its count was there. */
static void keep_totals(struct harvest *harvest, struct taken_totals taken, uint64_t known,
			bool is_quiet)
{
	struct totals *totals = &taken.totals;
	gpointer slot = GUINT_TO_POINTER(taken.slot);

	if (known && !totals->known) {
		const struct totals *former = g_hash_table_lookup(harvest->former_values, slot);

		totals->min = totals->max = former ? former->min : totals->sum / known;
	}
	if (known && !is_quiet)
		g_hash_table_insert(harvest->former_values, slot,
				    g_memdup2(totals, sizeof(*totals)));
	totals->known = known;
	totals->count += known;
	if (totals->count)
		g_array_append_val(harvest->totals, taken);
}

static void keep_bucket(struct harvest *harvest, uint32_t slot, unsigned bucket, uint64_t count)
{
	struct taken_bucket taken = {slot, bucket, count};

	if (count)
		g_array_append_val(harvest->buckets, taken);
}

/* Returns how many values they had. */
static uint64_t empty_buckets(struct harvest *harvest, unsigned generation)
{
	const struct counts *counts = harvest->counts;
	_Atomic uint64_t *buckets =
		(_Atomic uint64_t *)(counts->shared->memory + counts_shared_size(counts));
	size_t length = counts_bucket_count(counts);
	uint64_t known = 0;

	for (size_t row = generation; row < (size_t)counts->bucket_rows * GENERATIONS;
	     row += GENERATIONS) {
		for (unsigned i = 0; i < length; i++) {
			uint64_t count = take_word(&buckets[row * length + i]);

			keep_bucket(harvest, NO_SLOT, counts->first_bucket + i, count);
			known += count;
		}
	}
	return known;
}

static void empty_keyless(struct harvest *harvest, unsigned generation, bool is_quiet)
{
	const struct counts *counts = harvest->counts;
	uint64_t known = counts->has_value ? empty_buckets(harvest, generation) : 0;
	struct taken_totals taken = {.slot = NO_SLOT};

	for (unsigned cpu = 0; cpu < counts->options.engine->cpus; cpu++) {
		struct keyless_totals *own = &counts_shared(counts)->cpus[cpu].keyless[generation];

		taken.totals.count += take_word(&own->valueless);
		for (unsigned i = 0; known && i < G_N_ELEMENTS(own->sums); i++)
			take_sums(&own->sums[i], NUMBER_UNSIGNED + i, &taken.totals);
	}
	keep_totals(harvest, taken, known, is_quiet);
}

/* Adds to `known`, by slot, how many values they had. */
static void empty_cells(struct harvest *harvest, unsigned generation, uint64_t *known)
{
	struct cell *cells = cells_of(harvest->counts, generation);

	for (struct cell *cell = cells; cell < cells + CELLS; cell++) {
		uint32_t tag = cell->tag;
		uint64_t count = tag ? take_word(&cell->count) : 0;

		if (!count)
			continue;
		keep_bucket(harvest, tag >> BUCKET_BITS, tag % (1U << BUCKET_BITS), count);
		known[(tag >> BUCKET_BITS) % SLOTS] += count;
	}
}

static void empty_slots(struct harvest *harvest, unsigned generation, bool is_quiet)
{
	const struct counts *counts = harvest->counts;

	harvest->sent_keys = 0;
	if (!counts_shared(counts)->use[generation].slots)
		return;

	g_autofree uint64_t *known = g_new0(uint64_t, SLOTS);
	if (counts->has_value)
		empty_cells(harvest, generation, known);
	for (unsigned i = 0; i < SLOTS; i++) {
		uint32_t number = generation * SLOTS + i;
		struct slot *slot = slot_at(counts, number);

		if (!known[i] && !slot->hash)
			continue;

		struct taken_totals taken = {number, .totals.count = take_word(&slot->valueless)};
		if (known[i])
			take_sums(&slot->sums, slot->kind, &taken.totals);
		taken.latest = slot->latest;
		keep_totals(harvest, taken, known[i], is_quiet);
		harvest->sent_keys++;
	}
}

static void empty(struct harvest *harvest, unsigned generation, bool is_quiet)
{
	(harvest->counts->has_keys ? empty_slots : empty_keyless)(harvest, generation, is_quiet);
}

static bool has_writers(const struct cpu_counts *cpu, unsigned generation)
{
	return cpu->writers >> (generation * WRITER_BITS) & ((1U << WRITER_BITS) - 1);
}

/* It sleeps, since it may itself have preempted the writer. False if that takes too long. */
static bool await_quiet(const struct counts *counts, unsigned generation)
{
	int64_t deadline = g_get_monotonic_time() + MOST_WAIT_MICROSECONDS;

	for (unsigned cpu = 0; cpu < counts->options.engine->cpus; cpu++) {
		for (unsigned look = 0; has_writers(&counts_shared(counts)->cpus[cpu], generation);
		     look++) {
			if (look < SPINS)
				continue;
			if (g_get_monotonic_time() > deadline)
				return false;
			g_usleep(PAUSE_MICROSECONDS);
		}
	}

	/* Programs then have no barrier, and another CPU's last stores can be on their way. */
	if (!counts->has_atomics)
		g_usleep(PAUSE_MICROSECONDS);
	return true;
}

void harvest_close(struct harvest *harvest)
{
	const struct counts *counts = harvest->counts;
	struct counts_shared *shared = counts_shared(counts);
	unsigned closed = harvest->open;

	if (!counts->has_keys && !counts->has_value) {
		empty(harvest, closed, true);
		return;
	}
	harvest->open = !closed;
	if (!harvest->was_quiet)
		empty(harvest, harvest->open, false);
	shared->use[harvest->open].early_hits = 0;
	shared->deadline = kernel_time(counts) + STACK_LIFE;
	for (unsigned cpu = 0; cpu < counts->options.engine->cpus; cpu++)
		shared->cpus[cpu].writers ^= UINT64_C(1) << OPEN_GENERATION_BIT;
	harvest->was_quiet = await_quiet(counts, closed);
	shared->is_due = false;
	empty(harvest, closed, harvest->was_quiet);
}

void harvest_name_slot(struct harvest *harvest, uint32_t slot)
{
	harvest->states[slot] = SLOT_NAMED;
	harvest->named[slot / SLOTS]++;
}

static enum slot_state state_of(const struct harvest *harvest, uint32_t slot)
{
	return slot == NO_SLOT ? SLOT_NAMED : harvest->states[slot];
}

/* Lets go of the memory that a flood of keys has taken. */
static void replace_array(GArray **array, GArray *rest)
{
	g_array_unref(*array);
	*array = rest;
}

/* Before anything is handed over, as a slot can have been taken from twice. */
static void judge_keys(struct harvest *harvest, struct key_judge *judge)
{
	for (unsigned i = 0; i < harvest->totals->len; i++) {
		const struct taken_totals *taken =
			&g_array_index(harvest->totals, struct taken_totals, i);

		if (harvest->states[taken->slot] == SLOT_NAMED &&
		    judge->is_outdated(judge, taken->slot, taken->latest))
			harvest->states[taken->slot] = SLOT_OUTDATED;
	}
}

/* Returns the hits of outdated slots: nobody can tell which of those belong to the key. */
static uint64_t hand_over_totals(struct harvest *harvest, struct count_taker *taker)
{
	GArray *rest = g_array_new(FALSE, FALSE, sizeof(struct taken_totals));
	uint64_t lost = 0;

	for (unsigned i = 0; i < harvest->totals->len; i++) {
		const struct taken_totals *taken =
			&g_array_index(harvest->totals, struct taken_totals, i);
		enum slot_state state = state_of(harvest, taken->slot);

		if (state == SLOT_NAMED)
			taker->add_totals(taker, taken->slot, &taken->totals);
		else if (state == SLOT_OUTDATED)
			lost += taken->totals.count;
		else
			g_array_append_vals(rest, taken, 1);
	}
	replace_array(&harvest->totals, rest);
	return lost;
}

static void hand_over_buckets(struct harvest *harvest, struct count_taker *taker)
{
	GArray *rest = g_array_new(FALSE, FALSE, sizeof(struct taken_bucket));

	for (unsigned i = 0; i < harvest->buckets->len; i++) {
		const struct taken_bucket *taken =
			&g_array_index(harvest->buckets, struct taken_bucket, i);
		enum slot_state state = state_of(harvest, taken->slot);

		if (state == SLOT_NAMED)
			taker->add_bucket(taker, taken->slot, taken->bucket, taken->count);
		else if (state == SLOT_UNNAMED)
			g_array_append_vals(rest, taken, 1);
	}
	replace_array(&harvest->buckets, rest);
}

static void free_slots(struct harvest *harvest, unsigned generation)
{
	const struct counts *counts = harvest->counts;
	struct generation_use *use = &counts_shared(counts)->use[generation];

	memset(slot_at(counts, generation * SLOTS), 0, (size_t)SLOTS * counts->slot_size);
	if (counts->has_value)
		memset(cells_of(counts, generation), 0, CELLS * sizeof(struct cell));
	memset(harvest->states + (size_t)generation * SLOTS, SLOT_UNNAMED, SLOTS);
	use->slots = use->cells = 0;
	harvest->named[generation] = harvest->sent_keys = 0;
}

void harvest_take(struct harvest *harvest, struct count_taker *taker, struct key_judge *judge)
{
	struct counts_shared *shared = counts_shared(harvest->counts);
	unsigned closed = !harvest->open;

	if (harvest->counts->has_user_addresses)
		judge_keys(harvest, judge);

	uint64_t lost = take_word(&shared->lost) + hand_over_totals(harvest, taker);
	hand_over_buckets(harvest, taker);
	if (lost)
		taker->add_lost(taker, lost);

	/* A key that is still in the ring would name the slot's next user. */
	if (!shared->use[closed].slots || !harvest->was_quiet ||
	    harvest->named[closed] != harvest->sent_keys)
		return;
	free_slots(harvest, closed);
	taker->forget(taker, closed * SLOTS, SLOTS);
	if (harvest->counts->has_user_addresses)
		judge->forget(judge, closed * SLOTS, SLOTS);
}

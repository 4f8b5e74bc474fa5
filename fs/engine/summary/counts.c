#include "fs/engine/summary/counts.h"

#include "fs/engine/summary/internal.h"

#define MOST_BUCKET_ROWS 8

const struct aggregation *counts_aggregation(const struct counts *counts)
{
	return counts->options.aggregation;
}

bool counts_use_stack(const struct counts *counts, bool of_start)
{
	const struct aggregation *aggregation = counts->options.aggregation;

	for (unsigned i = 0; i < aggregation->key_count; i++)
		if (aggregation->keys[i].builtin ==
		    (of_start ? BUILTIN_START_STACK : BUILTIN_STACK))
			return true;
	return false;
}

static void choose_buckets(struct counts *counts)
{
	const struct places *places = counts->places;
	bool can_be_negative = places->column_count && places->columns[0].can_be_negative;

	counts->first_bucket = can_be_negative ? 0 : BUCKET_OF_ZERO;
	counts->bucket_rows = 1;
	while (counts->bucket_rows < MIN(counts->options.engine->cpus, MOST_BUCKET_ROWS))
		counts->bucket_rows *= 2;
}

static size_t distribution_bytes(const struct counts *counts)
{
	if (!counts->has_value)
		return 0;
	return GENERATIONS * (counts->has_keys ? CELLS * sizeof(struct cell)
					       : sizeof(uint64_t) * counts->bucket_rows *
							 counts_bucket_count(counts));
}

static bool make_maps(struct counts *counts, GError **error)
{
	counts->shared = map_new_shared(
		"counts", counts_shared_size(counts) + distribution_bytes(counts), error);
	if (!counts->shared)
		return false;
	counts_shared(counts)->output = OUTPUT_SENDS;
	counts_shared(counts)->keys.threshold = NO_THRESHOLD;
	if (!counts->has_keys)
		return true;
	counts->slots =
		map_new_shared("slots", (size_t)counts->slot_size * GENERATIONS * SLOTS, error);
	return counts->slots && ring_open(&counts->keys, "keys", KEY_RING_SIZE, error);
}

/* Every machine had those atomic operations before it had sleepable uprobes. */
struct counts *counts_new(const struct count_options *options, GError **error)
{
	const struct aggregation *aggregation = options->aggregation;
	owned(counts) counts = g_new(struct counts, 1);

	*counts = (struct counts){
		.options = *options,
		.has_keys = aggregation->key_count,
		.has_value = aggregation->value_name,
		.has_atomics = options->engine->features.has_sleepable_uprobes,
		.seed = (uint64_t)g_random_int() << 32 | g_random_int() | 1,
		.places =
			places_new(aggregation, options->layout, options->has_wide_scratch, error),
		.slot_size =
			aggregation->value_name ? sizeof(struct slot) : offsetof(struct slot, sums),
	};
	if (!counts->places)
		return NULL;
	counts->has_user_addresses =
		counts->places->has_process ||
		(counts_use_stack(counts, false) && (options->stack & STACK_USER)) ||
		(counts_use_stack(counts, true) && (options->start_stack & STACK_USER));
	if (!counts->has_keys)
		choose_buckets(counts);
	return make_maps(counts, error) ? g_steal_pointer(&counts) : NULL;
}

void counts_free(struct counts *counts)
{
	ring_close(&counts->keys);
	g_clear_pointer(&counts->slots, map_free);
	g_clear_pointer(&counts->shared, map_free);
	g_clear_pointer(&counts->places, places_free);
	g_free(counts);
}

void counts_close_descriptors(struct counts *counts)
{
	struct map *maps[] = {counts->places->map, counts->shared, counts->slots, counts->keys.map};

	for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
		if (maps[i])
			map_close(maps[i]);
}

size_t counts_bytes(const struct counts *counts)
{
	return counts->shared->size + (counts->places->map ? counts->places->map->size : 0) +
	       (counts->has_keys ? counts->slots->size + counts->keys.size : 0);
}

void counts_set_output(struct counts *counts, bool is_counted, bool is_sent)
{
	counts_shared(counts)->output =
		(is_counted ? OUTPUT_COUNTS : 0) | (is_sent ? OUTPUT_SENDS : 0);
}

const struct ring *counts_key_ring(const struct counts *counts)
{
	return counts->has_keys ? &counts->keys : NULL;
}

struct ring_state *counts_key_state(const struct counts *counts)
{
	return &counts_shared(counts)->keys;
}

size_t counts_key_threshold(void)
{
	return KEY_RING_SIZE / 4;
}

bool counts_are_due(const struct counts *counts)
{
	if (!counts->has_keys)
		return false;

	uint64_t consumed = *counts->keys.consumer;
	return counts_shared(counts)->is_due ||
	       *counts->keys.producer - consumed >= counts_key_threshold();
}

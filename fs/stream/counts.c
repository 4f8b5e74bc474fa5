#include "fs/stream/counts.h"

struct summary_taker {
	struct count_taker taker;
	struct event_source *source;
	struct summary *summary;
};

static struct summary_taker *own_taker(struct count_taker *taker)
{
	return (struct summary_taker *)taker;
}

static void add_totals(struct count_taker *taker, uint32_t slot, const struct totals *totals)
{
	struct summary_taker *own = own_taker(taker);
	struct row_key *key = slot_keys_find(&own->source->slot_keys, slot);

	summary_add_totals(own->summary, key, totals);
}

static void add_bucket(struct count_taker *taker, uint32_t slot, unsigned bucket, uint64_t count)
{
	struct summary_taker *own = own_taker(taker);
	struct row_key *key = slot_keys_find(&own->source->slot_keys, slot);

	summary_add_bucket(own->summary, key, bucket, count);
}

static void add_lost(struct count_taker *taker, uint64_t lost)
{
	summary_add_lost(own_taker(taker)->summary, lost);
}

static void forget(struct count_taker *taker, uint32_t first_slot, uint32_t slots)
{
	slot_keys_forget(&own_taker(taker)->source->slot_keys, first_slot, slots);
}

void counts_take(struct event_source *source, struct summary *summary)
{
	struct summary_taker own = {{add_totals, add_bucket, add_lost, forget}, source, summary};

	capture_take_counts(source->capture, &own.taker);
}

#include "fs/stream/counts.h"

struct transfer {
	struct count_taker taker;
	struct event_source *source;
	struct summary *summary;
};

static struct transfer *transfer_of(struct count_taker *taker)
{
	return (struct transfer *)taker;
}

static void add_totals(struct count_taker *taker, uint32_t slot, const struct totals *totals)
{
	struct transfer *transfer = transfer_of(taker);
	struct row_key *key = slot_keys_find(&transfer->source->slot_keys, slot);

	summary_add_totals(transfer->summary, key, totals);
}

static void add_bucket(struct count_taker *taker, uint32_t slot, unsigned bucket, uint64_t count)
{
	struct transfer *transfer = transfer_of(taker);
	struct row_key *key = slot_keys_find(&transfer->source->slot_keys, slot);

	summary_add_bucket(transfer->summary, key, bucket, count);
}

static void add_lost(struct count_taker *taker, uint64_t lost)
{
	summary_add_lost(transfer_of(taker)->summary, lost);
}

static void forget(struct count_taker *taker, uint32_t first_slot, uint32_t slots)
{
	slot_keys_forget(&transfer_of(taker)->source->slot_keys, first_slot, slots);
}

void counts_take(struct event_source *source, struct summary *summary)
{
	struct transfer transfer = {{add_totals, add_bucket, add_lost, forget}, source, summary};

	capture_take_counts(source->capture, &transfer.taker);
}

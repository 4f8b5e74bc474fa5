/*
 * The open spans of one capture. A BPF hash table takes a spinlock, under which a kprobe could
 * fire if a uprobe's program held it. So this is an array. A key may lie in any of the ways of two
 * sets, one in each half. A start takes the first that is empty, looking at both in turn, which
 * keeps the sets evenly filled. If none is, it evicts the oldest.
 *
 * Programs can only add to a word atomically, and must not wait. Whoever adds a claim and then
 * reads no other has the way; the rest take theirs back. Filling and emptying have a claim each,
 * so a start that looks for room is never in the way of an end. The addition that fills or empties
 * a way also drops the claim.
 *
 * Linux 5.10 has no barrier for programs either, so another CPU may see a way filled before it sees
 * the record. A record is therefore believed only if its checksum holds.
 */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/bpf/map.h"

#define WAYS_IN_SET 8
#define SPAN_BLOCK 32 /* records are copied and checked in blocks of so many bytes */

/* The parts of a way's state, by their lowest bits. */
enum {
	STATE_EMPTIERS = 0,
	STATE_FILLERS = 12,
	STATE_TAG = 24,	 /* of the key's hash; 0 if the way is empty */
	STATE_TURN = 60, /* counts its records, so that the previous one's checksum fails */
};

struct span_way {
	uint64_t state;
	uint64_t time; /* of its start; whoever adds to it spoils the checksum */
};

struct span_record {
	uint64_t checksum; /* of the rest, its way's turn and time, and the scratch's `span.seal` */
	uint64_t size;
	uint8_t bytes[];
};

struct span_table {
	struct map *ways;	   /* struct span_way, shared */
	struct map *records;	   /* a struct span_record for each */
	struct counters *unpaired; /* one count */
	unsigned sets_in_half;
	unsigned record_bytes; /* whole blocks */
};

struct span_table *span_table_new(unsigned record_bytes, unsigned cpus, GError **error);
void span_table_free(struct span_table *table);
DEFINE_OWNED(span_table, span_table_free)

static inline unsigned span_table_ways(const struct span_table *table)
{
	return 2 * table->sets_in_half * WAYS_IN_SET;
}

/* As `emit_span_start` and `emit_span_end`. */
void emit_span_put(struct code *code, const struct span_table *table);
void emit_span_take(struct code *code, const struct span_table *table, struct label unpaired);

/*
 * The reader's place in one ring: its records in the order of their writing, and its gaps.
 *
 * A uprobe's program can be preempted in the middle of a record, for as long as the scheduler
 * likes. The records after it are read meanwhile, but their room is not released.
 */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/ring/shared.h"

#define QUEUE_EMPTY UINT64_MAX
#define MOST_OVERTAKEN 16

struct ring_queue {
	const struct ring *ring;
	struct ring_state *state;
	uint64_t position; /* of the next record */
	uint64_t released; /* the consumer's position, which follows that in steps */

	/* The positions of the records that were still being written when it passed, in order. */
	unsigned overtaken_count;
	uint64_t overtaken[MOST_OVERTAKEN];

	/* As the round began. */
	uint64_t end;
	uint64_t refused;

	uint64_t refused_seen; /* those that have been added to `lost` */
	uint64_t uncounted;    /* the state's, read after the refusals that it knows of */
	uint64_t uncounted_seen;
	uint64_t last_time; /* of the latest record that was consumed */

	/* What comes next is a gap, if `lost` is not 0; and then `head`, if there is one. */
	uint64_t lost;
	const struct record_header *head;
	uint64_t head_position;
	uint32_t head_size;
	uint64_t time; /* of the first of those, or QUEUE_EMPTY */
};

void queue_init(struct ring_queue *queue, const struct ring *ring, struct ring_state *state);

/* Takes in all that the ring has now. */
void queue_begin_round(struct ring_queue *queue);

/* How many in the gap that comes next were refused without having been counted for the summary. */
uint64_t queue_lost_uncounted(const struct ring_queue *queue);

/* Moves past the gap, or else the record. */
void queue_consume(struct ring_queue *queue);

/* Whether the ring has anything that was not consumed, even if it is still being written. */
bool queue_has_news(const struct ring_queue *queue);

/*
 * Asks for a wake-up once the ring holds so many bytes, or refuses some. False if it has already.
 */
bool queue_set_threshold(struct ring_queue *queue, size_t bytes);

/* If that has happened, counts the oldest records as lost until at most `kept` bytes are left. */
void queue_trim(struct ring_queue *queue, size_t threshold, size_t kept);

#include "fs/engine/ring/queue.h"

#include <stdatomic.h>

/* Each record's writer reads the consumer's position, so storing that costs it a cache miss. */
#define RELEASES_PER_RING 64

void queue_init(struct ring_queue *queue, const struct ring *ring, struct ring_state *state)
{
	*queue = (struct ring_queue){.ring = ring, .state = state, .time = QUEUE_EMPTY};
}

static uint64_t oldest_position(const struct ring_queue *queue)
{
	return queue->overtaken_count ? queue->overtaken[0] : queue->position;
}

static void release(struct ring_queue *queue)
{
	uint64_t position = oldest_position(queue);

	if (position != queue->released)
		atomic_store_explicit(queue->ring->consumer, position, memory_order_release);
	queue->released = position;
}

/*
 * A header's count may be a little behind an earlier one's, if its writer was held up. If it has
 * wrapped around, the rest of the loss is announced after the last record.
 */
G_GNUC_NO_INLINE static void note_refusals(struct ring_queue *queue, uint32_t refused)
{
	int32_t more = (int32_t)(refused - (uint32_t)queue->refused_seen);
	uint64_t lost = MIN((uint64_t)MAX(more, 0), queue->state->refused - queue->refused_seen);

	queue->refused_seen += lost;
	queue->lost += lost;
	queue->uncounted = queue->state->uncounted;
}

static void reach_end(struct ring_queue *queue)
{
	if (queue->position >= queue->end && queue->refused > queue->refused_seen) {
		queue->lost += queue->refused - queue->refused_seen;
		queue->refused_seen = queue->refused;
	}
	release(queue);
	queue->head = NULL;
	queue->time = queue->lost ? queue->last_time : QUEUE_EMPTY;
}

/* False if the record there is still being written. */
static bool try_head(struct ring_queue *queue, uint64_t position)
{
	if (!ring_record_size(queue->ring, position, &queue->head_size))
		return false;
	queue->head_position = position;
	queue->head = (const struct record_header *)ring_record(queue->ring, position);
	if (queue->head->refused != (uint32_t)queue->refused_seen)
		note_refusals(queue, queue->head->refused);
	queue->time = queue->lost ? queue->last_time : queue->head->time;
	return true;
}

G_GNUC_NO_INLINE static void search_for_head(struct ring_queue *queue)
{
	for (unsigned i = 0; i < queue->overtaken_count; i++)
		if (try_head(queue, queue->overtaken[i]))
			return;
	while (queue->position < queue->end) {
		if (try_head(queue, queue->position))
			return;
		if (queue->overtaken_count == MOST_OVERTAKEN)
			break;
		queue->overtaken[queue->overtaken_count++] = queue->position;
		queue->position += BPF_RINGBUF_HDR_SZ + (queue->head_size & ~BPF_RINGBUF_BUSY_BIT);
	}
	reach_end(queue);
}

static void find_head(struct ring_queue *queue)
{
	if (queue->overtaken_count || queue->position >= queue->end ||
	    !try_head(queue, queue->position))
		search_for_head(queue);
}

G_GNUC_NO_INLINE static void forget_overtaken(struct ring_queue *queue, uint64_t position)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < queue->overtaken_count; i++)
		if (queue->overtaken[i] != position)
			queue->overtaken[kept++] = queue->overtaken[i];
	queue->overtaken_count = kept;
}

static void pass_head(struct ring_queue *queue)
{
	if (queue->head_position == queue->position)
		queue->position += BPF_RINGBUF_HDR_SZ + queue->head_size;
	else
		forget_overtaken(queue, queue->head_position);
}

/* In this order, so that each record that came before those refusals lies before `end`. */
void queue_begin_round(struct ring_queue *queue)
{
	queue->refused = queue->state->refused;
	queue->uncounted = queue->state->uncounted;
	queue->end = *queue->ring->producer;
	find_head(queue);
}

uint64_t queue_lost_uncounted(const struct ring_queue *queue)
{
	return MIN(queue->lost, queue->uncounted - queue->uncounted_seen);
}

void queue_consume(struct ring_queue *queue)
{
	if (queue->lost) {
		queue->uncounted_seen += queue_lost_uncounted(queue);
		queue->lost = 0;
	} else {
		queue->last_time = queue->head->time;
		pass_head(queue);
		if (queue->position - queue->released >= queue->ring->size / RELEASES_PER_RING)
			release(queue);
	}
	find_head(queue);
}

static bool has_passed(const struct ring_queue *queue, size_t bytes)
{
	return *queue->ring->producer - oldest_position(queue) >= bytes ||
	       queue->state->refused != queue->refused;
}

bool queue_has_news(const struct ring_queue *queue)
{
	return queue->lost || has_passed(queue, 1);
}

bool queue_set_threshold(struct ring_queue *queue, size_t bytes)
{
	queue->state->threshold = oldest_position(queue) + bytes;
	return !has_passed(queue, bytes);
}

void queue_trim(struct ring_queue *queue, size_t threshold, size_t kept)
{
	if (!has_passed(queue, threshold))
		return;
	queue_begin_round(queue);
	for (; queue->head && queue->head_position != queue->position; find_head(queue)) {
		pass_head(queue);
		queue->lost++;
	}
	if (queue->end - queue->position > kept)
		queue->lost += ring_skip(queue->ring, &queue->position, queue->end - kept);
	release(queue);
	find_head(queue);
}

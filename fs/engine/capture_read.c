/* The reading part of engine.h: merges the rings' records by time, and says when there are more. */
#include "fs/engine/capture_parts.h"
#include "fs/engine/ring/queue.h"
#include "fs/engine/ring/rings.h"
#include "fs/engine/stack/stacks.h"

#include <sys/epoll.h>

struct ring_merge {
	struct ring_queue *oldest; /* NULL if it has to be looked for */
	uint64_t runner_up;	   /* the earliest time in the other queues */
	struct record record;
	bool has_record; /* that is the oldest queue's next */
	bool is_watched;
	int64_t clock_offset;
	unsigned count;
	struct ring_queue queues[];
};

void capture_start_reading(struct capture *capture)
{
	struct rings *rings = capture->rings;
	unsigned count = rings_count(rings);
	struct ring_merge *merge = g_malloc0(sizeof(*merge) + count * sizeof(struct ring_queue));

	merge->clock_offset = capture->engine->clock_offset;
	merge->count = count;
	for (unsigned i = 0; i < count; i++)
		queue_init(&merge->queues[i], &rings->each[i], &rings_shared(rings)->states[i]);
	capture->merge = merge;
}

void capture_stop_reading(struct capture *capture)
{
	g_clear_pointer(&capture->merge, g_free);
}

void capture_begin_round(struct capture *capture)
{
	struct ring_merge *merge = capture->merge;

	for (unsigned i = 0; i < merge->count; i++)
		queue_begin_round(&merge->queues[i]);
	merge->oldest = NULL;
	merge->has_record = false;
}

static void find_oldest(struct ring_merge *merge)
{
	merge->oldest = merge->queues;
	merge->runner_up = QUEUE_EMPTY;
	for (struct ring_queue *queue = merge->queues + 1; queue < merge->queues + merge->count;
	     queue++) {
		merge->runner_up = MIN(merge->runner_up, MAX(queue->time, merge->oldest->time));
		if (queue->time < merge->oldest->time)
			merge->oldest = queue;
	}
}

/* A loss before the first record begins at 0, which a negative offset must not wrap around. */
static uint64_t shifted(const struct ring_merge *merge, uint64_t time)
{
	return MAX((int64_t)time + merge->clock_offset, 0);
}

static struct site_values values_of(const struct record_header *header)
{
	return (struct site_values){header->site, header->values_size,
				    (const uint8_t *)(header + 1)};
}

/* Returns where the record ends, or the second one begins. */
static const uint8_t *find_stack(const struct capture *capture, struct stack_sample *sample)
{
	const uint8_t *end =
		(const uint8_t *)(sample->header + 1) + ((sample->header->values_size + 7) & ~7);

	if (!capture->stacks)
		return end;
	sample->stack = (const struct stack_header *)end;
	return end + stack_bytes(sample->stack);
}

static void decode_hit(struct capture *capture, const struct ring_queue *queue)
{
	struct record *record = &capture->merge->record;
	struct stack_sample hit = {.header = queue->head}, begin = {0};
	const uint8_t *rest = find_stack(capture, &hit);

	record->kind = RECORD_HIT;
	record->cpu = hit.header->cpu;
	record->tid = hit.header->tid;
	record->hit = values_of(hit.header);
	record->begin = (struct site_values){0};
	record->duration = 0;
	if (rest < (const uint8_t *)hit.header + queue->head_size) {
		begin.header = (const struct record_header *)rest;
		find_stack(capture, &begin);
		record->begin = values_of(begin.header);
		record->duration = hit.header->time - MIN(begin.header->time, hit.header->time);
	}
	record->stack = capture->stacks ? stacks_name(capture->stacks, hit, begin) : NULL;
}

G_GNUC_NO_INLINE static void decode_loss(struct ring_merge *merge, const struct ring_queue *queue)
{
	merge->record = (struct record){
		.kind = RECORD_LOSS,
		.lost = queue->lost,
		.lost_uncounted = queue->lost,
		.lost_until = queue->head ? shifted(merge, queue->head->time) : record_clock(),
	};
}

const struct record *capture_peek(struct capture *capture, uint64_t horizon)
{
	struct ring_merge *merge = capture->merge;

	if (!merge->oldest)
		find_oldest(merge);

	const struct ring_queue *queue = merge->oldest;
	if (queue->time == QUEUE_EMPTY)
		return NULL;

	uint64_t time = shifted(merge, queue->time);
	if (time > horizon)
		return NULL;
	if (!merge->has_record) {
		if (queue->lost)
			decode_loss(merge, queue);
		else
			decode_hit(capture, queue);
		merge->record.time = time;
		merge->has_record = true;
	}
	return &merge->record;
}

void capture_consume(struct capture *capture)
{
	struct ring_merge *merge = capture->merge;

	queue_consume(merge->oldest);
	merge->has_record = false;
	if (merge->oldest->time > merge->runner_up)
		merge->oldest = NULL;
}

bool capture_is_recorder(const struct capture *capture)
{
	return !capture->stacks || !stacks_need_reader(capture->stacks);
}

static size_t threshold_of(const struct capture *capture, enum wakeup wakeup)
{
	size_t size = rings_size(capture->rings);

	return wakeup == WAKE_AT_FIRST ? 1 : wakeup == WAKE_FILLING ? size / 8 : size / 4 * 3;
}

/* An edge-triggered descriptor needs no system call for each wake-up. */
static void listen_to_bell(struct capture *capture, int epoll, uint64_t key)
{
	const struct ring *bell = &capture->rings->bell;
	struct epoll_event each_time = {.events = EPOLLIN | EPOLLET, .data.u64 = key};

	if (!capture->merge->is_watched)
		capture->merge->is_watched =
			epoll_ctl(epoll, EPOLL_CTL_ADD, bell->map->descriptor, &each_time) == 0;
}

static void empty_bell(const struct ring *bell)
{
	uint64_t position = *bell->consumer;

	if (ring_skip(bell, &position, *bell->producer))
		*bell->consumer = position;
}

bool capture_watch(struct capture *capture, enum wakeup wakeup, int epoll, uint64_t key)
{
	struct ring_merge *merge = capture->merge;
	size_t threshold = threshold_of(capture, wakeup);
	bool will_wake = true;

	listen_to_bell(capture, epoll, key);
	empty_bell(&capture->rings->bell);
	for (unsigned i = 0; i < merge->count; i++) {
		struct ring_queue *queue = &merge->queues[i];

		will_wake &= queue_set_threshold(queue, threshold) &&
			     !(wakeup == WAKE_AT_FIRST && queue_has_news(queue));
	}
	return will_wake && merge->is_watched;
}

void capture_trim(struct capture *capture)
{
	struct ring_merge *merge = capture->merge;
	size_t size = rings_size(capture->rings);
	size_t kept = MIN(size / 8 * 5, size - rings_most_record_bytes(capture->rings));

	for (unsigned i = 0; i < merge->count; i++)
		queue_trim(&merge->queues[i], threshold_of(capture, WAKE_NEARLY_FULL), kept);
}

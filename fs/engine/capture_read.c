/* The reading part of engine.h: merges the rings' records by time, and says when there are more. */
#include "fs/engine/calls/calls.h"
#include "fs/engine/capture_parts.h"
#include "fs/engine/ring/queue.h"
#include "fs/engine/ring/rings.h"
#include "fs/engine/stack/address_names.h"
#include "fs/engine/stack/stacks.h"
#include "fs/engine/summary/harvest.h"

#include <signal.h>
#include <sys/epoll.h>

struct ring_merge {
	struct ring_queue *oldest; /* NULL if it has to be looked for */
	uint64_t runner_up;	   /* the earliest time in the other queues */
	struct record record;
	bool has_record; /* that is the oldest queue's next */
	bool is_watched;
	bool is_graph;
	int64_t clock_offset;
	struct ring_queue *keys; /* the last queue, if the kernel counts by key; else NULL */
	unsigned event_queues;
	unsigned count;
	struct ring_queue queues[];
};

void capture_start_reading(struct capture *capture)
{
	struct rings *rings = capture->rings;
	const struct ring *keys = capture->counts ? counts_key_ring(capture->counts) : NULL;
	unsigned count = rings_count(rings) + !!keys;
	struct ring_merge *merge = g_malloc0(sizeof(*merge) + count * sizeof(struct ring_queue));

	merge->clock_offset = capture->engine->clock_offset;
	merge->event_queues = rings_count(rings);
	merge->count = count;
	merge->is_graph = plan_is_graph(capture->plan);
	for (unsigned i = 0; i < merge->event_queues; i++)
		queue_init(&merge->queues[i], &rings->each[i], &rings_shared(rings)->states[i]);
	if (keys) {
		merge->keys = &merge->queues[merge->event_queues];
		queue_init(merge->keys, keys, counts_key_state(capture->counts));
	}
	capture->merge = merge;
	capture->harvest = capture->counts ? harvest_new(capture->counts) : NULL;
}

void capture_stop_reading(struct capture *capture)
{
	g_clear_pointer(&capture->harvest, harvest_free);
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
	return (struct site_values){record_site(header), header->values_size,
				    (const uint8_t *)(header + 1)};
}

static bool has_stack(const struct capture *capture, const struct record_header *header)
{
	return capture->stacks &&
	       site_shows_stack(capture->plan->sites->pdata[record_site(header)]);
}

static const uint8_t *end_of_values(const struct record_header *header)
{
	return (const uint8_t *)(header + 1) + ((header->values_size + 7) & ~7);
}

/* Returns where the record ends, or the second one begins. */
static const uint8_t *find_stack(const struct capture *capture, struct stack_sample *sample)
{
	const uint8_t *end = end_of_values(sample->header);

	if (!capture->stacks)
		return end;
	sample->stack = (const struct stack_header *)end;
	return end + stack_bytes(sample->stack);
}

/* Of the hit, or of its span's start. A key gets only the stacks that are a part of it. */
G_GNUC_NO_INLINE static const char *name_stack(const struct capture *capture, bool of_start,
					       struct stack_sample sample,
					       struct stack_sample begin)
{
	const struct record *record = &capture->merge->record;
	struct stacks *stacks = of_start ? capture->start->stacks : capture->stacks;
	bool is_key = record->kind == RECORD_KEY;

	if (!stacks || (is_key && !counts_use_stack(capture->counts, of_start)))
		return NULL;

	const char *name = stacks_name(stacks, sample, begin);
	if (is_key && record->slot != NO_SLOT)
		stacks_watch(stacks, sample, record->slot);
	return name;
}

G_GNUC_NO_INLINE static void name_addresses(const struct capture *capture,
					    const struct record_header *header, bool is_begin)
{
	struct record *record = &capture->merge->record;
	const struct capture *owner = is_begin && capture->start ? capture->start : capture;
	struct address_sample sample = {header, is_begin, record->slot,
					capture->counts ? counts_aggregation(capture->counts)
							: NULL};

	address_names_add(owner->address_names, &sample, is_begin ? &record->begin : &record->hit);
}

/* Returns where the rest of the record ends. What a beginning has after its values is not used. */
G_GNUC_NO_INLINE static const uint8_t *
decode_mark(const struct capture *capture, const struct record_header *header, const uint8_t *end)
{
	const struct site *site = capture->plan->sites->pdata[record_site(header)];
	struct record *record = &capture->merge->record;

	end -= sizeof(record->graph);
	memcpy(&record->graph, end, sizeof(record->graph));
	record->kind = RECORD_GRAPH;
	if (record->graph.begun)
		record->graph.begun = shifted(capture->merge, record->graph.begun);
	return site->role == SITE_CALL_BEGIN ? end_of_values(header) : end;
}

static void decode_hit(struct capture *capture, const struct ring_queue *queue)
{
	struct record *record = &capture->merge->record;
	struct stack_sample hit = {.header = queue->head}, begin = {0}, none = {0};
	const uint8_t *rest = has_stack(capture, hit.header) ? find_stack(capture, &hit)
							     : end_of_values(hit.header);
	const uint8_t *end = (const uint8_t *)hit.header + queue->head_size;

	record->kind = queue == capture->merge->keys ? RECORD_KEY : RECORD_HIT;
	record->slot = record->kind == RECORD_KEY ? hit.header->refused : NO_SLOT;
	record->is_counted = hit.header->site & RECORD_IS_COUNTED;
	record->cpu = hit.header->cpu;
	record->tid = hit.header->tid;
	record->pid = hit.header->pid;
	record->hit = values_of(hit.header);
	record->begin = (struct site_values){0};
	record->duration = 0;
	if (capture->merge->is_graph)
		end = decode_mark(capture, hit.header, end);
	if (rest < end) {
		begin.header = (const struct record_header *)rest;
		if (capture->start || hit.stack)
			find_stack(capture->start ?: capture, &begin);
		record->begin = values_of(begin.header);
		record->duration = hit.header->time - MIN(begin.header->time, hit.header->time);
		if ((capture->start ?: capture)->address_names)
			name_addresses(capture, begin.header, true);
	}
	if (capture->address_names)
		name_addresses(capture, hit.header, false);
	record->start_stack =
		capture->start && begin.header ? name_stack(capture, true, begin, none) : NULL;
	record->stack =
		hit.stack ? name_stack(capture, false, hit, capture->start ? none : begin) : NULL;
}

G_GNUC_NO_INLINE static void decode_loss(struct ring_merge *merge, const struct ring_queue *queue)
{
	merge->record = (struct record){
		.kind = RECORD_LOSS,
		.lost = queue->lost,
		.lost_uncounted = queue_lost_uncounted(queue),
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

	if (merge->oldest == merge->keys && merge->record.slot != NO_SLOT)
		harvest_name_slot(capture->harvest, merge->record.slot);
	queue_consume(merge->oldest);
	merge->has_record = false;
	if (merge->oldest->time > merge->runner_up)
		merge->oldest = NULL;
}

bool capture_is_recorder(const struct capture *capture)
{
	for (const struct capture *each = capture; each; each = each->start)
		if ((each->address_names && address_names_need_reader(each->address_names)) ||
		    (each->stacks && stacks_need_reader(each->stacks)))
			return false;
	return !capture->merge->is_graph;
}

/* Signal 0 only asks whether a thread exists. */
bool capture_thread_has_exited(const struct capture *capture, uint32_t tid)
{
	return tid && !capture->engine->in_pid_namespace && kill((pid_t)tid, 0) < 0 &&
	       errno == ESRCH;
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

static bool watch_queue(struct ring_queue *queue, enum wakeup wakeup, size_t threshold)
{
	return queue_set_threshold(queue, threshold) &&
	       !(wakeup == WAKE_AT_FIRST && queue_has_news(queue));
}

/* No reader waits for a key, but a stack has to be named while it is fresh. */
static bool watch_keys(const struct capture *capture, enum wakeup wakeup)
{
	bool is_urgent = wakeup == WAKE_AT_FIRST && !capture_is_recorder(capture);

	return queue_set_threshold(capture->merge->keys, is_urgent ? 1 : counts_key_threshold()) &&
	       !counts_are_due(capture->counts);
}

bool capture_watch(struct capture *capture, enum wakeup wakeup, int epoll, uint64_t key)
{
	struct ring_merge *merge = capture->merge;
	size_t threshold = threshold_of(capture, wakeup);
	bool will_wake = true;

	listen_to_bell(capture, epoll, key);
	empty_bell(&capture->rings->bell);
	for (unsigned i = 0; i < merge->event_queues; i++)
		will_wake &= watch_queue(&merge->queues[i], wakeup, threshold);
	if (merge->keys)
		will_wake &= watch_keys(capture, wakeup);
	return will_wake && merge->is_watched;
}

void capture_trim(struct capture *capture)
{
	struct ring_merge *merge = capture->merge;
	size_t size = rings_size(capture->rings);
	size_t kept = MIN(size / 8 * 5, size - rings_most_record_bytes(capture->rings,
								       capture->has_wide_scratch));

	for (unsigned i = 0; i < merge->event_queues; i++)
		queue_trim(&merge->queues[i], threshold_of(capture, WAKE_NEARLY_FULL), kept);
}

/* The reading part of engine.h: merges the CPUs' records by time, and says when there are more. */
#include "fs/engine/capture/kind.h"
#include "fs/engine/engine.h"

#include <sys/epoll.h>

/*
 * Both kinds read the kernel's own times. A loss before the first record begins at 0, which a
 * negative offset must not wrap around.
 */
static void shift_times(struct record *record, int64_t offset)
{
	record->time = MAX((int64_t)record->time + offset, 0);
	if (record->kind == RECORD_LOSS)
		record->lost_until = MAX((int64_t)record->lost_until + offset, 0);
}

static void refill(struct capture *capture, struct capture_queue *queue)
{
	int64_t offset = capture->dynamic_events->engine->clock_offset;

	queue->has_head = capture->kind->read(capture, queue->head.cpu, &queue->head);
	queue->head_is_complete = !capture->needs_completing;
	if (offset && queue->has_head)
		shift_times(&queue->head, offset);
}

void capture_begin_round(struct capture *capture)
{
	for (unsigned cpu = 0; cpu < capture->cpus; cpu++)
		if (!capture->queues[cpu].has_head)
			refill(capture, &capture->queues[cpu]);
	capture->oldest = NULL;
}

static void find_oldest(struct capture *capture)
{
	capture->runner_up = UINT64_MAX;
	for (unsigned cpu = 0; cpu < capture->cpus; cpu++) {
		struct capture_queue *queue = &capture->queues[cpu];

		if (!queue->has_head)
			continue;
		if (!capture->oldest || queue->head.time < capture->oldest->head.time) {
			if (capture->oldest)
				capture->runner_up = capture->oldest->head.time;
			capture->oldest = queue;
		} else {
			capture->runner_up = MIN(capture->runner_up, queue->head.time);
		}
	}
}

/* False drops the record. */
static bool complete(struct capture *capture, struct record *record)
{
	if (capture->kind->complete && !capture->kind->complete(capture, record))
		return false;
	if (record->kind == RECORD_HIT)
		record->site = capture->sharing->in_whole[record->site];
	return true;
}

const struct record *capture_peek(struct capture *capture, uint64_t horizon)
{
	for (;;) {
		if (!capture->oldest)
			find_oldest(capture);

		struct capture_queue *queue = capture->oldest;
		if (!queue || queue->head.time > horizon)
			return NULL;
		if (queue->head_is_complete || complete(capture, &queue->head)) {
			queue->head_is_complete = true;
			return &queue->head;
		}
		capture_consume(capture);
	}
}

size_t capture_values_bound(const struct capture *capture, const struct record *hit, unsigned site)
{
	return converter_bound(capture->converter, hit, site);
}

size_t capture_write_values(const struct capture *capture, const struct record *hit, unsigned site,
			    uint8_t *block)
{
	return converter_write(capture->converter, hit, site, block);
}

void capture_consume(struct capture *capture)
{
	struct capture_queue *queue = capture->oldest;

	refill(capture, queue);
	if (!queue->has_head || queue->head.time > capture->runner_up)
		capture->oldest = NULL;
}

bool capture_holds_records(const struct capture *capture)
{
	for (unsigned cpu = 0; cpu < capture->cpus; cpu++)
		if (capture->queues[cpu].has_head)
			return true;
	return false;
}

void capture_watch(struct capture *capture, int epoll, uint64_t key)
{
	struct epoll_event once = {.events = EPOLLIN | EPOLLONESHOT, .data.u64 = key};

	for (unsigned cpu = 0; cpu < capture->cpus; cpu++) {
		int signal = capture->queues[cpu].signal;

		if (signal >= 0 && !capture->queues[cpu].is_absent &&
		    epoll_ctl(epoll, EPOLL_CTL_MOD, signal, &once) < 0)
			epoll_ctl(epoll, EPOLL_CTL_ADD, signal, &once);
	}
}

bool capture_is_recorder(const struct capture *capture)
{
	return capture->kind->is_recorder;
}

bool capture_needs_polling(const struct capture *capture)
{
	return !capture->kind->is_recorder && !capture->is_asleep;
}

void capture_sleep(struct capture *capture, bool on)
{
	capture->kind->sleep(capture, on);
}

bool capture_is_asleep(const struct capture *capture)
{
	return capture->is_asleep;
}

bool capture_hear_alarm(struct capture *capture)
{
	if (capture->alarms_once)
		capture_sleep(capture, false);
	return capture->alarms_once;
}

#include "fs/engine/capture.h"

#include "fs/engine/hit_counts.h"
#include "fs/engine/semaphores.h"

#include <sys/epoll.h>

static bool pairs_calls(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (((const struct site *)plan->sites->pdata[i])->role == SITE_CALL_END)
			return true;
	return false;
}

struct capture *capture_open(struct dynamic_events *dynamic_events, struct scope *scope,
			     enum stack_kind stack, GError **error)
{
	struct capture common = {
		.dynamic_events = dynamic_events,
		.size = tracer_reserve(dynamic_events->tracer, error),
		.cpus = dynamic_events->tracer->cpus,
	};

	if (!common.size) {
		dynamic_events_free(dynamic_events);
		return NULL;
	}
	common.scope = scope ? scope_ref(scope) : NULL;
	common.queues = g_new0(struct capture_queue, common.cpus);
	for (unsigned cpu = 0; cpu < common.cpus; cpu++)
		common.queues[cpu] = (struct capture_queue){.signal = -1, .head.cpu = cpu};

	/*
	 * ftrace costs the target least. Only perf confines a breakpoint to a process, knows
	 * cgroups, puts a stack into the hit's own record and says what a tracepoint's thread is
	 * called. In a pid namespace, only perf gives the id by which to ask whether the thread of
	 * an open call still lives.
	 */
	owned(capture) capture = NULL;
	bool needs_perf =
		scope || stack || dynamic_events->plan->kind == PLAN_TRACEPOINT ||
		(dynamic_events->tracer->in_pid_namespace && pairs_calls(dynamic_events->plan));
	bool opened = needs_perf ? perf_capture_open(&capture, &common, scope, stack, error)
				 : ftrace_capture_open(&capture, &common, error);
	return opened ? g_steal_pointer(&capture) : NULL;
}

bool capture_arm(struct capture *capture, bool on, GError **error)
{
	if (on && !semaphores_raise(capture, error))
		return false;

	bool is_done = capture->kind->arm(capture, on, error);
	if (on ? !is_done : is_done)
		semaphores_lower(capture);
	return is_done;
}

void capture_free(struct capture *capture)
{
	struct tracer *tracer = capture->dynamic_events->tracer;
	size_t size = capture->size;

	/* These go first: with none to spare, the rest could not open what it has to write to. */
	for (unsigned cpu = 0; cpu < capture->cpus; cpu++)
		owned_close(&capture->queues[cpu].signal);
	semaphores_lower(capture);
	capture->kind->close(capture);
	g_clear_pointer(&capture->scope, scope_unref);
	g_clear_pointer(&capture->queues, g_free);
	g_clear_pointer(&capture->dynamic_events, dynamic_events_free);
	capture->kind->free(capture);
	tracer_release(tracer, size);
}

struct unrecorded capture_unrecorded(struct capture *capture)
{
	struct unrecorded unrecorded = {0};
	struct hit_counts hit_counts;

	if (capture->kind->count_unrecorded)
		capture->kind->count_unrecorded(capture, &unrecorded);
	if (capture->dynamic_events->plan->kind == PLAN_KERNEL &&
	    hit_counts_read(capture->dynamic_events, &hit_counts))
		unrecorded.missed = hit_counts.missed;
	return unrecorded;
}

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
	int64_t offset = capture->dynamic_events->tracer->clock_offset;

	queue->has_head = capture->kind->read(capture, queue->head.cpu, &queue->head);
	queue->head_is_complete = !capture->kind->complete;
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

const struct record *capture_peek(struct capture *capture, uint64_t horizon)
{
	for (;;) {
		if (!capture->oldest)
			find_oldest(capture);

		struct capture_queue *queue = capture->oldest;
		if (!queue || queue->head.time > horizon)
			return NULL;
		if (queue->head_is_complete || capture->kind->complete(capture, &queue->head)) {
			queue->head_is_complete = true;
			return &queue->head;
		}
		capture_consume(capture);
	}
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

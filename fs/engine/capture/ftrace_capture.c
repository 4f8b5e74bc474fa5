#include "fs/engine/capture/ftrace_capture.h"

#include "fs/engine/capture/oversize_drops.h"
#include "fs/engine/ring/page.h"

#include <fcntl.h>
#include <poll.h>

#define MOST_PAGES_GIVEN_UP 4

struct ring {
	int stats; /* kept open, since opening waits while any probe is being changed */
	struct ring_page *page;
	struct ring_page *spare; /* NULL until the first loss */
	bool is_spare_next;	 /* it holds the page after `page` */
	struct page_walk walk;
	uint64_t last_time;
	uint64_t overwritten; /* as reported so far */
	uint64_t skipped;
};

struct ftrace_capture {
	struct capture capture;
	struct instance *instance;
	struct oversize_drops drops;
	bool may_be_armed;
	struct ring rings[];
};

static struct ftrace_capture *from(struct capture *capture)
{
	return (struct ftrace_capture *)capture;
}

/* A page less its header and the record's. Larger sub-buffers do not raise this limit. */
static size_t largest_record(void)
{
	return (size_t)getpagesize() - 24;
}

/* All 0 if they cannot be read. */
static struct ring_counts count_records(const struct ring *ring)
{
	char text[512] = "";

	return ring_counts_parse(pread(ring->stats, text, sizeof(text) - 1, 0) < 0 ? "" : text);
}

static bool is_empty(const struct capture *capture, unsigned cpu)
{
	return poll(&(struct pollfd){.fd = capture->queues[cpu].signal, .events = POLLIN}, 1, 0) ==
	       0;
}

static bool read_page(struct capture *capture, unsigned cpu, struct ring_page *page)
{
	ssize_t size = read(capture->queues[cpu].signal, page, from(capture)->instance->page_size);

	capture->queues[cpu].is_absent = size < 0 && errno == ENODEV;
	return size > 0;
}

/*
 * In an empty ring the kernel's reader sees that it has finished a page, and then looks whether the
 * writer has left it. If a hypervisor holds it up in between, it skips what was added to that page
 * meanwhile. So an empty ring is not read, unless the page has no room for another such record.
 */
static bool load_page(struct capture *capture, unsigned cpu, size_t last_record_size)
{
	struct ring *ring = &from(capture)->rings[cpu];
	size_t page_size = from(capture)->instance->page_size;

	capture->queues[cpu].is_absent = false;
	if (ring->is_spare_next) {
		struct ring_page *next = ring->spare;

		ring->spare = ring->page;
		ring->page = next;
		ring->is_spare_next = false;
	} else if ((page_has_room(ring->page, page_size, last_record_size) &&
		    is_empty(capture, cpu)) ||
		   !read_page(capture, cpu, ring->page)) {
		return false;
	}
	ring->walk = page_walk_start(ring->page, page_size);
	return true;
}

static bool next_page_follows_loss(struct capture *capture, unsigned cpu)
{
	struct ring *ring = &from(capture)->rings[cpu];

	if (!ring->spare)
		ring->spare = g_malloc0(from(capture)->instance->page_size);
	ring->is_spare_next = !is_empty(capture, cpu) && read_page(capture, cpu, ring->spare);
	return ring->is_spare_next && ring->spare->commit & PAGE_FOLLOWS_LOSS;
}

/*
 * The ring's total may include part of a gap that follows the page. Where the page has no count of
 * its own to tell the two apart, it is given up, which makes one gap of them.
 */
static uint64_t count_loss(struct capture *capture, unsigned cpu)
{
	struct ring *ring = &from(capture)->rings[cpu];
	uint64_t own = page_loss(ring->page, from(capture)->instance->page_size);
	uint64_t given_up = 0;
	uint64_t total = count_records(ring).overwritten;

	for (int i = 0; !own && i < MOST_PAGES_GIVEN_UP && next_page_follows_loss(capture, cpu);
	     i++) {
		for (struct record record; page_walk_next(&ring->walk, &record);)
			given_up++;
		load_page(capture, cpu, 0);
		total = count_records(ring).overwritten;
	}

	uint64_t lost = MIN(total - MIN(total, ring->overwritten), own ?: UINT64_MAX);
	ring->overwritten += lost;
	return lost + given_up;
}

G_GNUC_NO_INLINE static void report_loss(struct capture *capture, unsigned cpu,
					 struct record *record)
{
	const struct ring *ring = &from(capture)->rings[cpu];

	record->kind = RECORD_LOSS;
	record->time = ring->last_time;
	record->lost = count_loss(capture, cpu);

	struct page_walk ahead = ring->walk;
	struct record first;
	record->lost_until = page_walk_next(&ahead, &first) ? first.time : ahead.time;
}

PER_EVENT static bool ftrace_read(struct capture *capture, unsigned cpu, struct record *record)
{
	struct ring *ring = &from(capture)->rings[cpu];

	for (;;) {
		while (page_walk_next(&ring->walk, record)) {
			record->kind = RECORD_HIT;
			ring->last_time = record->time;
			if (dynamic_events_identify(capture->dynamic_events, record))
				return true;
		}
		if (!load_page(capture, cpu, record->size))
			return false;
		if (ring->page->commit & PAGE_FOLLOWS_LOSS) {
			report_loss(capture, cpu, record);
			return true;
		}
	}
}

static bool set_filters(struct capture *capture, GError **error)
{
	const GPtrArray *events = capture->dynamic_events->events;

	for (unsigned i = 0; i < events->len; i++) {
		const struct kernel_event *event = events->pdata[i];
		g_autofree char *path = g_build_filename("events", event->name, "filter", NULL);

		if (!instance_set(from(capture)->instance, path, event->filter, error))
			return false;
	}
	return true;
}

/* With nobody to tell of a failure, it goes on to the rest. */
static bool switch_events(struct capture *capture, bool on, GError **error)
{
	const GPtrArray *events = capture->dynamic_events->events;
	bool all = true;

	for (unsigned i = 0; i < events->len && (all || !error); i++) {
		const struct kernel_event *event = events->pdata[i];

		all &= instance_switch(from(capture)->instance, capture->dynamic_events->lease,
				       event->name, on, error);
	}
	return all;
}

static bool ftrace_arm(struct capture *capture, bool on, GError **error)
{
	struct ftrace_capture *ftrace = from(capture);

	ftrace->may_be_armed = true;
	oversize_drops_stop(&ftrace->drops);
	if (on && switch_events(capture, true, error)) {
		if (capture->counts_drops)
			capture->blind_spot = oversize_drops_start(&ftrace->drops)
						      ? NULL
						      : "the kernel drops, uncounted, a hit whose "
							"fields pass one page";
		return true;
	}
	ftrace->may_be_armed = !switch_events(capture, false, on ? NULL : error);
	return !on && !ftrace->may_be_armed;
}

static bool withdraw(void *data)
{
	struct ftrace_capture *ftrace = data;
	const GPtrArray *events = ftrace->capture.dynamic_events->events;
	bool all = oversize_drops_withdraw(&ftrace->drops);

	for (unsigned i = 0; i < events->len; i++) {
		const struct kernel_event *event = events->pdata[i];
		g_autofree char *path = g_build_filename("events", event->name, "enable", NULL);

		all &= instance_set(ftrace->instance, path, "0", NULL);
	}
	return all;
}

/*
 * A smaller record can still be skipped as above. It goes on counting as held, so it shows when the
 * ring is empty and still.
 */
static uint64_t count_skipped(struct capture *capture, unsigned cpu)
{
	struct ring *ring = &from(capture)->rings[cpu];
	struct ring_counts first = count_records(ring);

	if (first.held > ring->skipped && is_empty(capture, cpu)) {
		g_usleep(SECOND_LOOK_US);

		bool is_still_empty = is_empty(capture, cpu);
		struct ring_counts second = count_records(ring);
		if (is_still_empty && second.held == first.held && second.read == first.read)
			ring->skipped = first.held;
	}
	return ring->skipped;
}

static void ftrace_count_unrecorded(struct capture *capture, uint64_t *dropped, uint64_t *skipped)
{
	for (unsigned cpu = 0; cpu < capture->cpus; cpu++)
		*skipped += count_skipped(capture, cpu);
	*dropped = oversize_drops_update(&from(capture)->drops);
}

static bool reads_one(const struct instance *instance, const char *file)
{
	g_autofree char *value = instance_get(instance, file);

	return value && *value == '1';
}

static const char *ftrace_fault(struct capture *capture)
{
	const GPtrArray *events = capture->dynamic_events->events;

	if (!reads_one(from(capture)->instance, "tracing_on"))
		return "another tool has stopped its trace instance";
	for (unsigned i = 0; i < events->len; i++) {
		const struct kernel_event *event = events->pdata[i];
		g_autofree char *path = g_build_filename("events", event->name, "enable", NULL);

		if (!reads_one(from(capture)->instance, path))
			return "another tool has disabled or deleted its event";
	}
	return NULL;
}

static void ftrace_close(struct capture *capture)
{
	struct ftrace_capture *ftrace = from(capture);

	for (unsigned cpu = 0; cpu < capture->cpus; cpu++)
		owned_close(&ftrace->rings[cpu].stats);
	if (ftrace->may_be_armed)
		ftrace_arm(capture, false, NULL);
	lease_set_withdrawal(capture->dynamic_events->lease, ftrace, NULL);
	if (ftrace->instance && !instance_is_worth_keeping(ftrace->instance))
		g_clear_pointer(&ftrace->instance, instance_destroy);
}

static void ftrace_free(struct capture *capture)
{
	for (unsigned cpu = 0; cpu < capture->cpus; cpu++) {
		g_free(from(capture)->rings[cpu].page);
		g_free(from(capture)->rings[cpu].spare);
	}
	g_clear_pointer(&from(capture)->instance, instance_give_back);
	g_free(capture);
}

static const struct capture_kind ftrace_kind = {
	.name = "ftrace",
	.is_recorder = true,
	.arm = ftrace_arm,
	.fault = ftrace_fault,
	.count_unrecorded = ftrace_count_unrecorded,
	.read = ftrace_read,
	.close = ftrace_close,
	.free = ftrace_free,
};

static bool open_ring(struct ftrace_capture *ftrace, unsigned cpu, GError **error)
{
	struct ring *ring = &ftrace->rings[cpu];
	int *pages = &ftrace->capture.queues[cpu].signal;
	g_autofree char *raw = g_strdup_printf("per_cpu/cpu%u/trace_pipe_raw", cpu);
	g_autofree char *stats = g_strdup_printf("per_cpu/cpu%u/stats", cpu);

	ring->page = g_malloc0(ftrace->instance->page_size);
	*pages = instance_open(ftrace->instance, raw, O_RDONLY | O_NONBLOCK);
	if (*pages < 0 && errno == ENOENT) /* CPU numbers may have gaps */
		return true;
	if (*pages < 0 || (ring->stats = instance_open(ftrace->instance, stats, O_RDONLY)) < 0)
		return refuse_from_kernel(error, errno, "open the ring of CPU %u", cpu);
	return true;
}

bool ftrace_capture_open(struct capture **capture, const struct capture *common, GError **error)
{
	struct ftrace_capture *ftrace =
		g_malloc0(sizeof(*ftrace) + common->cpus * sizeof(struct ring));

	*capture = &ftrace->capture;
	ftrace->capture = *common;
	ftrace->capture.kind = &ftrace_kind;
	for (unsigned cpu = 0; cpu < common->cpus; cpu++)
		ftrace->rings[cpu].stats = -1;
	ftrace->instance = instance_take(common->dynamic_events->engine, common->size, error);
	if (!ftrace->instance)
		return false;
	ftrace->capture.counts_drops =
		dynamic_events_largest_record(common->dynamic_events) > largest_record();
	ftrace->drops = (struct oversize_drops){.dynamic_events = common->dynamic_events,
						.instance = ftrace->instance};
	lease_set_withdrawal(common->dynamic_events->lease, ftrace, withdraw);
	for (unsigned cpu = 0; cpu < common->cpus; cpu++)
		if (!open_ring(ftrace, cpu, error))
			return false;
	return set_filters(*capture, error);
}

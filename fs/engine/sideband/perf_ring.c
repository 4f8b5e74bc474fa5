#include "fs/engine/sideband/perf_ring.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#define LARGEST_RECORD ((size_t)1 << 16)
#define ROOM_FOR_A_SAMPLE ((size_t)10 << 10)

struct perf_event_attr perf_ring_attributes(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.sample_period = 1,
		/* Without the period, a tracepoint that counts N gives N samples. */
		.sample_type =
			PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

/* False before Linux 6.0. */
static bool count_dropped(const struct perf_ring *ring, uint64_t *total)
{
	*total = 0;
	for (unsigned i = 0; i < ring->events->len; i++) {
		uint64_t counts[2];

		if (read(g_array_index(ring->events, int, i), counts, sizeof(counts)) !=
		    sizeof(counts))
			return false;
		*total += counts[1];
	}
	return true;
}

/*
 * Only closing an event takes its breakpoints out. Other threads still use the numbers, so those go
 * to a descriptor on which every call fails.
 */
static bool withdraw(void *data)
{
	struct perf_ring *ring = data;
	bool all = true;

	for (unsigned i = 0; i < ring->events->len; i++)
		ioctl(g_array_index(ring->events, int, i), PERF_EVENT_IOC_DISABLE, 0);
	ring->has_final_loss = count_dropped(ring, &ring->final_loss);
	for (unsigned i = 0; i < ring->events->len; i++)
		all &= dup3(ring->supervisor->tracefs->folder, g_array_index(ring->events, int, i),
			    O_CLOEXEC) >= 0;
	return all;
}

int perf_ring_open(struct perf_ring *ring, struct perf_event_attr *owner, int cpu, size_t size)
{
	size_t page = getpagesize();

	size = MAX(size, page);
	owner->watermark = 1;
	owner->wakeup_watermark = owner->wakeup_watermark ?: size / 8;
	owned_fd descriptor = perf_open(owner, -1, cpu, 0);
	if (descriptor < 0)
		return -1;

	uint8_t *map = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
	if (map == MAP_FAILED)
		return -1;
	ring->control = (struct perf_event_mmap_page *)map;
	ring->data = map + page;
	ring->size = size;
	ring->events = g_array_new(FALSE, FALSE, sizeof(int));
	lease_set_withdrawal(ring->lease, ring, withdraw);
	return g_steal_fd(&descriptor);
}

int perf_ring_add(struct perf_ring *ring, int owner, struct perf_event_attr *event, pid_t target,
		  int cpu, unsigned long flags)
{
	event->read_format = PERF_FORMAT_LOST;
	int descriptor = supervisor_add_event(ring->supervisor, ring->lease, ring->events, event,
					      target, cpu);
	if (descriptor < 0 && errno == EINVAL) {
		event->read_format = 0;
		descriptor = supervisor_add_event(ring->supervisor, ring->lease, ring->events,
						  event, target, cpu);
	}
	if (descriptor < 0)
		return -1;
	return ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, owner) < 0 ? -1 : descriptor;
}

bool perf_signal_each(int event, int signal)
{
	return fcntl(event, F_SETOWN, getpid()) == 0 &&
	       (!signal || fcntl(event, F_SETSIG, signal) == 0) &&
	       fcntl(event, F_SETFL, signal ? O_ASYNC : 0) == 0;
}

bool perf_ring_signal_each(const struct perf_ring *ring, int signal)
{
	for (unsigned i = 0; ring->control && i < ring->events->len; i++)
		if (!perf_signal_each(g_array_index(ring->events, int, i), signal))
			return false;
	return true;
}

void perf_ring_close(struct perf_ring *ring)
{
	if (!ring->control)
		return;
	supervisor_close_events(ring->supervisor, ring->lease, ring->events);
	lease_set_withdrawal(ring->lease, ring, NULL);
	g_array_unref(ring->events);
	munmap(ring->control, getpagesize() + ring->size);
	g_free(ring->joined);
	ring->control = NULL;
}

/* Gives what has been read back to the kernel, and sees whether it ran out of room meanwhile. */
static void catch_up(struct perf_ring *ring)
{
	uint64_t tail = ring->control->data_tail;

	__atomic_store_n(&ring->control->data_tail, ring->next, __ATOMIC_SEQ_CST);
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST);
	if (ring->head - tail + ROOM_FOR_A_SAMPLE > ring->size)
		ring->was_full = true;
}

const struct perf_event_header *perf_ring_next(struct perf_ring *ring)
{
	if (!ring->control)
		return NULL;
	if (ring->next == ring->head || ring->next - ring->control->data_tail > ring->size / 16)
		catch_up(ring);
	if (ring->next == ring->head)
		return NULL;

	size_t offset = ring->next & (ring->size - 1);
	size_t before_end = ring->size - offset;
	const struct perf_event_header *header =
		(const struct perf_event_header *)(ring->data + offset);
	ring->next += header->size;
	if (header->size <= before_end)
		return header;
	if (!ring->joined)
		ring->joined = g_malloc(LARGEST_RECORD);
	memcpy(mempcpy(ring->joined, header, before_end), ring->data, header->size - before_end);
	return (const struct perf_event_header *)ring->joined;
}

/* The samples that have been dropped by now and not told; false before Linux 6.0. */
static bool count_untold(const struct perf_ring *ring, uint64_t *untold)
{
	uint64_t total;

	if (!count_dropped(ring, &total)) {
		if (!ring->has_final_loss)
			return false;
		total = ring->final_loss;
	}
	*untold = total - MIN(total, ring->lost);
	return true;
}

/* The notice counts the owner's reports too, and the events count the gaps still ahead too. */
uint64_t perf_ring_lost_at_notice(struct perf_ring *ring, uint64_t noticed)
{
	uint64_t lost = noticed - MIN(noticed, ring->unnoticed);
	uint64_t untold;

	if (count_untold(ring, &untold))
		lost = MIN(lost, untold);
	ring->unnoticed = 0;
	ring->lost += lost;
	return lost;
}

uint64_t perf_ring_lost_at_end(struct perf_ring *ring)
{
	uint64_t lost = 0;

	if (!ring->was_full)
		return 0;
	count_untold(ring, &lost);
	/* Some of those may have come after the new records, which bring a notice of the others. */
	if (__atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST) != ring->next)
		return 0;
	ring->was_full = false;
	ring->unnoticed += lost;
	ring->lost += lost;
	return lost;
}

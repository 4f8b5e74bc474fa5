/*
 * A ring cannot shrink, and most mounts have few probes. So the first get roomy rings, while enough
 * is held back for the last to get a small one, which their CPUs share.
 */
#include "fs/engine/ring/budget.h"

#define LARGEST_RING ((size_t)4 << 20)
#define SMALL_RING ((size_t)64 << 10)	 /* sharing one is better than going below this */
#define SMALLEST_RING ((size_t)16 << 10) /* has room for a call with two deep stacks, twice */
#define SHARES 48 /* a probe gets this fraction of what is left, so late ones get less */

/* The default of max_probes, and a second capture for each thread that changes settings. */
#define PROMISED_CAPTURES (512 + 12)

static size_t power_of_two_within(size_t size)
{
	return size ? (size_t)1 << (g_bit_storage(size) - 1) : 0;
}

/* What each promised capture can count on: 0 if the memory is too small to promise anything. */
static size_t least_bytes(const struct ring_budget *budget, size_t smallest)
{
	unsigned count = MIN(budget->cpus, MOST_RINGS);
	size_t least = power_of_two_within(budget->memory / 2 / PROMISED_CAPTURES);

	if (budget->buffer || budget->memory / PROMISED_CAPTURES < smallest)
		return 0;
	return MAX(MIN(least, count * SMALL_RING), smallest);
}

/* `bytes` is at least a page. */
static struct ring_share shrink(struct ring_share share, size_t bytes, size_t page)
{
	size_t each = MAX(power_of_two_within(bytes / share.count), MAX(SMALL_RING, page));

	share.size = MIN(MIN(share.size, each), power_of_two_within(bytes));
	share.count = MIN(share.count, bytes / share.size);
	return share;
}

struct ring_share budget_choose(const struct ring_budget *budget)
{
	unsigned to_come = PROMISED_CAPTURES - MIN(budget->used.captures + 1, PROMISED_CAPTURES);
	unsigned free_rings =
		MOST_RINGS_IN_ALL - MIN(budget->used.rings + to_come, MOST_RINGS_IN_ALL);
	unsigned count = MAX(MIN(MIN(budget->cpus, MOST_RINGS), free_rings), 1);
	size_t left = budget->memory - budget->used.bytes;
	size_t size = budget->buffer ?: CLAMP(left / count / SHARES, SMALL_RING, LARGEST_RING);
	size_t smallest = MAX(SMALLEST_RING, budget->page);
	struct ring_share share = {count, MAX(power_of_two_within(size), smallest)};
	size_t least = least_bytes(budget, smallest);

	/* Rings that cannot be as small as was asked for are shared, rather than refused. */
	if (size < smallest)
		share.count = CLAMP(left / smallest, 1, count);
	if (least)
		share = shrink(share, MAX(left - MIN(to_come * least, left), least), budget->page);
	return share.count * share.size <= left ? share : (struct ring_share){0};
}

bool budget_reserve(struct engine *engine, unsigned cpus, struct ring_share *share, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);
	struct ring_usage *used = &engine->ring_usage;

	*share = budget_choose(&(struct ring_budget){
		.buffer = engine->buffer,
		.memory = engine->memory,
		.page = sysconf(_SC_PAGESIZE),
		.cpus = cpus,
		.used = *used,
	});
	if (!share->count)
		return refuse(
			error, ENOSPC,
			"the probes' buffers would pass the limit of %zu KiB; remove a probe, "
			"or mount with a larger -o memory= or a smaller -o buffer=",
			engine->memory >> 10);
	used->captures++;
	used->rings += share->count;
	used->bytes += share->count * share->size;
	return true;
}

void budget_release(struct engine *engine, struct ring_share share)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);
	struct ring_usage *used = &engine->ring_usage;

	used->captures--;
	used->rings -= share.count;
	used->bytes -= share.count * share.size;
}

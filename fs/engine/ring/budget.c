#include "fs/engine/ring/budget.h"

#define LARGEST_SHARE ((size_t)4 << 20)
#define SMALLEST_SHARE ((size_t)64 << 10)
#define SHARES 48 /* a probe gets this fraction of what is left, so late ones get less */

size_t budget_reserve(struct engine *engine, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);
	size_t left = (engine->memory - engine->memory_used) / engine->cpus;
	size_t size = engine->buffer ? engine->buffer
				     : CLAMP(left / SHARES, SMALLEST_SHARE, LARGEST_SHARE);

	size = (size_t)1 << (g_bit_storage(size) - 1);
	if (size > left) {
		refuse(error, ENOSPC,
		       "the probes' buffers would pass the limit of %zu KiB; remove a probe, or "
		       "mount with a larger -o memory= or a smaller -o buffer=",
		       engine->memory >> 10);
		return 0;
	}
	engine->memory_used += size * engine->cpus;
	return size;
}

void budget_release(struct engine *engine, size_t bytes_per_cpu)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);

	engine->memory_used -= bytes_per_cpu * engine->cpus;
}

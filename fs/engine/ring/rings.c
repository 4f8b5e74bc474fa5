#include "fs/engine/ring/rings.h"

#include "fs/engine/ring/shared.h"

#include <stdlib.h>

/* Their numbers, in order. The kernel lists them as in "0-3,8". */
static GArray *online_cpus(const struct engine *engine)
{
	GArray *cpus = g_array_new(FALSE, FALSE, sizeof(unsigned));
	g_autofree char *list = NULL;

	if (!g_file_get_contents("/sys/devices/system/cpu/online", &list, NULL, NULL) ||
	    !g_ascii_isdigit(*list)) {
		g_free(list);
		list = g_strdup_printf("0-%u", engine->cpus - 1);
	}
	for (char *at = list; g_ascii_isdigit(*at); at += *at == ',') {
		unsigned first = strtoul(at, &at, 10);
		unsigned last = *at == '-' ? strtoul(at + 1, &at, 10) : first;

		for (unsigned cpu = first; cpu <= MIN(last, UINT16_MAX); cpu++)
			g_array_append_val(cpus, cpu);
	}
	return cpus;
}

/* Every CPU gets a ring, since it may come online. Those that are online are spread evenly. */
static void assign_cpus(struct rings *rings, const GArray *online)
{
	uint8_t *ring_of_cpu = rings_shared(rings)->ring_of_cpu;

	for (unsigned cpu = 0; cpu < CPU_TABLE_SIZE; cpu++)
		ring_of_cpu[cpu] = cpu % rings->share.count;
	for (unsigned i = 0; i < online->len; i++)
		ring_of_cpu[g_array_index(online, unsigned, i) % CPU_TABLE_SIZE] =
			i % rings->share.count;
}

struct rings *rings_new(struct engine *engine, GError **error)
{
	g_autoptr(GArray) online = online_cpus(engine);
	struct ring_share share;

	if (!budget_reserve(engine, online->len, &share, error))
		return NULL;

	owned(rings) rings = g_malloc0(sizeof(struct rings) + share.count * sizeof(struct ring));
	rings->engine = engine;
	rings->share = share;
	rings->map = map_new_shared("rings", sizeof(struct rings_shared), error);
	if (!rings->map || !ring_open(&rings->bell, "bell", sysconf(_SC_PAGESIZE), error))
		return NULL;
	for (unsigned i = 0; i < share.count; i++) {
		if (!ring_open(&rings->each[i], "ring", share.size, error))
			return NULL;
		rings_shared(rings)->states[i].threshold = NO_THRESHOLD;
	}
	assign_cpus(rings, online);
	return g_steal_pointer(&rings);
}

void rings_free(struct rings *rings)
{
	for (unsigned i = 0; i < rings->share.count; i++)
		ring_close(&rings->each[i]);
	ring_close(&rings->bell);
	g_clear_pointer(&rings->map, map_free);
	budget_release(rings->engine, rings->share);
	g_free(rings);
}

void rings_close_descriptors(struct rings *rings)
{
	for (unsigned i = 0; i < rings->share.count; i++)
		map_close(rings->each[i].map);
}

const struct ring *rings_bell(const struct rings *rings)
{
	return &rings->bell;
}

unsigned rings_count(const struct rings *rings)
{
	return rings->share.count;
}

size_t rings_size(const struct rings *rings)
{
	return rings->share.size;
}

size_t rings_most_record_bytes(const struct rings *rings, bool is_wide)
{
	return MIN(rings->share.size / 2, (size_t)scratch_record_bytes(is_wide));
}

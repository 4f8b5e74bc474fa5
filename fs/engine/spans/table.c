#include "fs/engine/spans/table.h"

#include "fs/engine/bpf/counters.h"

/* Up to half full, it is most unlikely that both sets of a key are. */
#define MOST_WAYS (2 * 65536)
#define MOST_BYTES (15 * 1024 * 1024)

struct span_table *span_table_new(unsigned record_bytes, unsigned cpus, GError **error)
{
	unsigned record_size = sizeof(struct span_record) + record_bytes;
	unsigned most = MIN(MOST_BYTES / (sizeof(struct span_way) + record_size), MOST_WAYS);
	owned(span_table) table = g_new0(struct span_table, 1);

	table->sets_in_half = most / WAYS_IN_SET / 2;
	table->record_bytes = record_bytes;

	unsigned ways = span_table_ways(table);
	struct map_shape records = {BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), record_size, ways, 0};

	if (!(table->ways = map_new_shared("open spans", ways * sizeof(struct span_way), error)) ||
	    !(table->records = map_new("starts", records, error)) ||
	    !(table->unpaired = counters_new("unpaired", 1, cpus, error)))
		return NULL;
	return g_steal_pointer(&table);
}

void span_table_free(struct span_table *table)
{
	g_clear_pointer(&table->ways, map_free);
	g_clear_pointer(&table->records, map_free);
	g_clear_pointer(&table->unpaired, counters_free);
	g_free(table);
}

#include "fs/engine/bpf/counters.h"

#define CACHE_LINE 128
#define MOST_ROWS 64
#define MOST_BYTES (1024 * 1024)

/* A row of counts for each CPU, or for several where there are many. */
struct counters {
	struct map *map;
	unsigned rows; /* a power of 2 */
	unsigned row_size;
};

struct counters *counters_new(const char *name, unsigned count, unsigned cpus, GError **error)
{
	unsigned row_size = (count * sizeof(uint64_t) + CACHE_LINE - 1) & ~(CACHE_LINE - 1);
	unsigned rows = 1;

	while (rows < MIN(cpus, MOST_ROWS) && 2 * rows * row_size <= MOST_BYTES)
		rows *= 2;

	struct map *map = map_new_shared(name, (size_t)rows * row_size, error);
	if (!map)
		return NULL;

	struct counters *counters = g_new(struct counters, 1);
	*counters = (struct counters){map, rows, row_size};
	return counters;
}

void counters_free(struct counters *counters)
{
	map_free(counters->map);
	g_free(counters);
}

void emit_count(struct code *code, const struct counters *counters, unsigned index)
{
	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_alu_constant(code, BPF_AND, R0, (int32_t)counters->rows - 1);
	emit_alu_constant(code, BPF_MUL, R0, (int32_t)counters->row_size);
	emit_shared(code, R1, counters->map, index * sizeof(uint64_t));
	emit_alu(code, BPF_ADD, R1, R0);
	emit_constant(code, R0, 1);
	emit_atomic_add(code, sizeof(uint64_t), R1, 0, R0);
}

uint64_t counters_read(const struct counters *counters, unsigned index)
{
	uint64_t sum = 0;

	for (size_t row = 0; row < counters->rows; row++) {
		const _Atomic uint64_t *counts =
			(const _Atomic uint64_t *)(counters->map->memory +
						   row * counters->row_size);

		sum += counts[index];
	}
	return sum;
}

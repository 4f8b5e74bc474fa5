#include "fs/engine/bpf/map.h"

#include "fs/engine/bpf/permission.h"
#include "fs/system/kernel_error.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

static char kernel_name[BPF_OBJ_NAME_LEN] = "probefs";

void object_name_set(uint32_t owner)
{
	g_snprintf(kernel_name, sizeof(kernel_name), "probefs%08x", owner);
}

const char *object_name(void)
{
	return kernel_name;
}

struct map *map_new(const char *name, struct map_shape shape, GError **error)
{
	struct bpf_map_create_opts options = {.sz = sizeof(options), .map_flags = shape.flags};
	int descriptor = bpf_map_create(shape.type, kernel_name, shape.key_size, shape.value_size,
					shape.entries, &options);

	if (descriptor < 0) {
		refuse_from_bpf(error, errno, "make the BPF map for %s", name);
		return NULL;
	}

	struct map *map = g_new(struct map, 1);
	*map = (struct map){.descriptor = descriptor, .name = name};
	return map;
}

struct map *map_new_shared(const char *name, size_t size, GError **error)
{
	struct map_shape array = {BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), size, 1, BPF_F_MMAPABLE};
	owned(map) map = map_new(name, array, error);

	if (!map)
		return NULL;

	uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map->descriptor, 0);
	if (memory == MAP_FAILED) {
		refuse_from_kernel(error, errno, "map %zu bytes of a BPF map", size);
		return NULL;
	}
	map->memory = memory;
	map->size = size;
	return g_steal_pointer(&map);
}

void map_close(struct map *map)
{
	owned_close(&map->descriptor);
	map->descriptor = -1;
}

void map_free(struct map *map)
{
	if (map->memory)
		munmap(map->memory, map->size);
	map_close(map);
	g_free(map);
}

static void emit_reference(struct code *code, enum bpf_register to, const struct map *map,
			   uint8_t kind, uint32_t offset)
{
	emit(code, (struct code_line){.bits = {BPF_LD | BPF_DW, to, kind, 0, map->descriptor},
				      .map_name = map->name});
	emit(code, (struct code_line){.bits.imm = (int32_t)offset});
}

void emit_map(struct code *code, enum bpf_register to, const struct map *map)
{
	emit_reference(code, to, map, BPF_PSEUDO_MAP_FD, 0);
}

void emit_shared(struct code *code, enum bpf_register to, const struct map *map, uint32_t offset)
{
	emit_reference(code, to, map, BPF_PSEUDO_MAP_VALUE, offset);
}

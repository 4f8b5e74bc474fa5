/*
 * BPF maps. While any process is in a system call on a map, the kernel skips the programs of
 * kprobes and tracepoints on that CPU. So what the daemon reads or changes often is kept in shared
 * memory, which needs no call.
 */
#pragma once

#include "fs/engine/bpf/code.h"

/*
 * The kernel knows all of a mount's maps and programs by one name, "probefs" and the owner id,
 * which fills the 15 characters that it allows. Set it before there are threads.
 */
void object_name_set(uint32_t owner);
const char *object_name(void);

struct map {
	int descriptor;
	const char *name;
	uint8_t *memory; /* of a shared one; else NULL */
	size_t size;	 /* of that */
};

struct map_shape {
	enum bpf_map_type type;
	unsigned key_size;
	unsigned value_size;
	unsigned entries;
	unsigned flags;
};

/* `name` is a literal, for listings and refusals. */
struct map *map_new(const char *name, struct map_shape shape, GError **error);

/* Zeroed memory that both the daemon and programs have at hand. */
struct map *map_new_shared(const char *name, size_t size, GError **error);

/* Gives up its descriptor. Code that names it can still be made and listed, but not loaded. */
void map_close(struct map *map);

void map_free(struct map *map);
DEFINE_OWNED(map, map_free)

/* Loads the map, as helpers take it; and an address in shared memory. A program may use 64 maps. */
void emit_map(struct code *code, enum bpf_register to, const struct map *map);
void emit_shared(struct code *code, enum bpf_register to, const struct map *map, uint32_t offset);

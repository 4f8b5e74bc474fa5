/* Compiles the writing and the taking of a table's records. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/calls/table.h"

/* How the code uses the scratch's `work`. */
struct table_work {
	struct call_key key; /* the caller sets all that comes before `arming`, and `kind` */
	uint64_t outcome;    /* of writing */
	struct call_chunk chunk;
};

_Static_assert(sizeof(struct table_work) <= SIZE_IN_SCRATCH(work), "it lies there");

#define IN_WORK(member) (IN_SCRATCH(work) + (int)offsetof(struct table_work, member))
#define SIZE_IN_WORK(member) sizeof(((struct table_work *)NULL)->member)

#define WORK_GET(code, to, member)                                                                 \
	emit_load(code, SIZE_IN_WORK(member), to, SCRATCH, IN_WORK(member))
#define WORK_SET(code, member, from)                                                               \
	emit_store(code, SIZE_IN_WORK(member), SCRATCH, IN_WORK(member), from)
#define WORK_SET_CONSTANT(code, member, value)                                                     \
	emit_store_constant(code, SIZE_IN_WORK(member), SCRATCH, IN_WORK(member), value)

/* The bits of `outcome`. */
#define PUT_REPLACED 1 /* the key had a record, which is gone */
#define PUT_FAILED 2   /* there was no room */

struct table_access {
	const struct call_table *table;
	const struct map *arming; /* shared; it begins with the capture's arming, or 0 for none */
	bool is_by_process;	  /* the record can outlive the thread that wrote it */

	/*
	 * The most that a hit's record has; or 0 for the first word of the chunk's bytes instead.
	 */
	unsigned record_bytes;
};

/* Writes the scratch's record or that word under the key, if armed. Sets `outcome`. */
void emit_table_put(struct code *code, const struct table_access *access);

/*
 * Deletes what the key has, and leaves it in the scratch's `begin` and `begin_size`, or in that
 * word. Jumps to `absent` if there is nothing, and to `damaged` if it deleted a part of a record
 * whose rest the daemon had swept.
 */
void emit_table_take(struct code *code, const struct table_access *access, struct label absent,
		     struct label damaged);

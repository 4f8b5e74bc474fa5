/*
 * The hash table in which programs keep what a later hit of the same thread will need: the
 * beginnings of calls, the frames that tail calls return in, and the loops' branches just taken.
 * It is preallocated, so all the probes of a mount share one, and a long record takes several
 * chunks of it.
 *
 * The daemon has to delete what no hit comes back for. It can delete only by key, and a thread may
 * use a key again at any moment. So a key has one of two generations, of which programs write only
 * to the current one. The daemon makes the other one current, waits for the programs that are still
 * writing, and can then delete in the closed generation exactly what it sees there.
 */
#pragma once

#include "fs/engine/bpf/map.h"
#include "fs/engine/common/state.h"
#include "fs/record/record.h"

#define TABLE_CHUNKS 32768
#define CHUNK_BYTES 240

enum call_key_kind {
	KEY_CALL,
	KEY_TAIL,
	KEY_LOOP,
};

struct call_key {
	uint64_t thread;
	uint64_t frame;
	uint32_t function; /* its first site; for a loop, the copy */
	uint32_t process;  /* only where `thread` is not an id, and so not unique */
	uint32_t arming;   /* new each time that a capture is armed, and never 0 */
	uint8_t kind;
	uint8_t generation;
	uint16_t chunk; /* 0 is written first and deleted last */
};

struct call_chunk {
	uint64_t time; /* of the hit that wrote it */
	uint32_t tid;  /* in the daemon's pid namespace, or 0 if that is unknown */
	uint32_t size; /* of the whole record */
	uint8_t bytes[CHUNK_BYTES];
};

/* A CPU's counts, or those of several where there are many. */
struct table_row {
	_Alignas(128) _Atomic uint64_t writers; /* the programs that are writing now */
	_Atomic uint64_t added;			/* chunks; too high if some were overwritten */
	_Atomic uint64_t removed;
	_Atomic int64_t limit; /* of added less removed, above which a program wakes the daemon */
};

/* Beside the current generation, which is 0 or 1: the other one may hold something. */
#define GENERATIONS_ARE_MIXED 2

struct table_memory {
	_Atomic uint32_t generation;
	_Atomic uint32_t was_full;
	struct table_row rows[];
};

/* One arming of a capture. */
struct table_user {
	uint32_t arming;
	uint64_t swept; /* how many of its calls the daemon has deleted */
};

struct call_table {
	/* These never change. */
	const struct engine *engine;
	bool is_kernel;
	int epoll; /* reports the table when `bell` has a record */
	unsigned rows;

	GMutex lock; /* guards the rest; the maps stay for as long as one holds a reference */
	unsigned references;
	struct map *chunks;
	struct map *memory; /* struct table_memory */
	struct map *bell;   /* a ring buffer */
	struct ring_buffer *bell_reader;
	GHashTable *users; /* struct table_user, by arming */
	uint32_t last_arming;
	uint64_t deleted; /* chunks, by the daemon */
	int64_t excess;	  /* how far the rows' counts are above what the table holds */
	int64_t sweep_at; /* this many chunks */
};

#define HOLD_TABLE(table) g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(table)->lock)

/* What the daemon needs to know of a chunk. */
struct table_entry {
	struct call_key key;
	uint64_t time;
	uint32_t tid;
};

/* The clock of the chunks' times. */
static inline uint64_t table_clock(const struct engine *engine)
{
	return record_clock() - engine->clock_offset;
}

void table_init(struct call_table *table, const struct engine *engine, bool is_kernel, int epoll);
void table_destroy(struct call_table *table);

/* The maps are made for the first reference, and go with the last. */
bool table_ref(struct call_table *table, GError **error);
void table_unref(struct call_table *table);

/* The rest need the lock, and a reference. */

/* Returns once the programs that were writing have finished; false if one is held up for long. */
bool table_await_writers(struct call_table *table);

/* Makes the other generation current, and returns the closed one; or -1 if it is still written. */
int table_switch_generation(struct call_table *table);

/* Spares programs the look at the closed generation, which is empty. */
void table_forget_closed_generation(struct call_table *table);

/* All its struct table_entry. One that is there throughout is not overlooked. */
GArray *table_read(struct call_table *table);

/* False if it has gone already. */
bool table_delete(struct call_table *table, const struct call_key *key);

/* Silences the bell, and says whether the table is due for a sweep. */
bool table_answer_bell(struct call_table *table);

/* Has programs ring the bell again before the table holds more than `sweep_at`. */
void table_set_limits(struct call_table *table);

/*
 * A chunk log is a log in bounded memory: chunks are added at one end and dropped at the other.
 * Every chunk knows how many events came before it, so a cursor that falls behind learns exactly
 * how many it missed. A cursor keeps its own chunk alive, and so always finishes what it has begun.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct chunk {
	unsigned references;
	bool is_dropped;
	struct chunk *next;
	uint64_t position; /* of its first byte */
	uint64_t count;	   /* events before it, lost ones included */
	uint64_t events;   /* in it, likewise */
	size_t used;
	size_t capacity;
	GPtrArray *kept; /* the event layouts that its contents point to, or NULL */
	const struct event_layout *last_kept;
	char data[] __attribute__((aligned(8)));
};

struct chunk_log {
	struct chunk *head;
	struct chunk *tail;  /* never NULL */
	struct chunk *spare; /* if it were freed, malloc might hand its pages back and forth */
	size_t limit;
	size_t held;
	uint64_t start;	      /* the position at which new cursors begin */
	uint64_t start_count; /* events before that */
};

struct cursor {
	struct chunk *chunk;
	size_t at;
};

void chunk_log_init(struct chunk_log *log, size_t limit);
void chunk_log_destroy(struct chunk_log *log);

void chunk_log_add_chunk(struct chunk_log *log, size_t room);

/* Room for `size` bytes in one piece; they count once committed. */
static inline char *chunk_log_reserve(struct chunk_log *log, size_t size)
{
	if (log->tail->capacity - log->tail->used < size)
		chunk_log_add_chunk(log, size);
	return log->tail->data + log->tail->used;
}

static inline void chunk_log_commit(struct chunk_log *log, size_t size, uint64_t events)
{
	log->tail->used += size;
	log->tail->events += events;
}

static inline uint64_t chunk_log_end(const struct chunk_log *log)
{
	return log->tail->position + log->tail->used;
}

/* Hides all that is there from new cursors. Existing ones still get it. */
void chunk_log_restart(struct chunk_log *log);

/* The oldest position that a new cursor can have. */
uint64_t chunk_log_oldest(const struct chunk_log *log);

/*
 * Moves to `position`, or as near as is kept. Returns the events dropped since the start, if any of
 * them lay at or after it.
 */
uint64_t cursor_seek(struct cursor *cursor, const struct chunk_log *log, uint64_t position);

/* Steps off a finished chunk. Returns how many events that skipped. */
uint64_t cursor_settle(struct cursor *cursor, const struct chunk_log *log);

/* A second cursor at the same place, which keeps the chunk alive too. */
struct cursor cursor_copy(const struct cursor *cursor);

void cursor_release(struct cursor *cursor);

static inline uint64_t cursor_position(const struct cursor *cursor)
{
	return cursor->chunk->position + cursor->at;
}

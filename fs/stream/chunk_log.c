/* A chunk has one reference from the log until it is dropped, and one from each cursor in it. */
#include "fs/stream/chunk_log.h"

#define LARGEST_CHUNK ((size_t)64 << 10)
#define SMALLEST_CHUNK ((size_t)1 << 10)
#define LEAST_CHUNKS 8

static void chunk_unref(struct chunk *chunk)
{
	if (--chunk->references)
		return;
	g_clear_pointer(&chunk->kept, g_ptr_array_unref);
	g_free(chunk);
}

static void append_chunk(struct chunk_log *log, size_t capacity)
{
	struct chunk *chunk = g_realloc(g_steal_pointer(&log->spare), sizeof(*chunk) + capacity);

	*chunk = (struct chunk){.references = 1, .capacity = capacity};
	if (log->tail) {
		chunk->position = chunk_log_end(log);
		chunk->count = log->tail->count + log->tail->events;
		log->tail->next = chunk;
	} else {
		log->head = chunk;
	}
	log->tail = chunk;
	log->held += sizeof(*chunk) + capacity;
}

static void drop_head(struct chunk_log *log)
{
	struct chunk *chunk = log->head;

	log->head = chunk->next;
	log->held -= sizeof(*chunk) + chunk->capacity;
	chunk->next = NULL;
	chunk->is_dropped = true;
	if (chunk->references > 1 || log->spare) {
		chunk_unref(chunk);
		return;
	}
	g_clear_pointer(&chunk->kept, g_ptr_array_unref);
	log->spare = chunk;
}

void chunk_log_init(struct chunk_log *log, size_t limit)
{
	*log = (struct chunk_log){.limit = limit};
	append_chunk(log, 0);
}

void chunk_log_destroy(struct chunk_log *log)
{
	while (log->head)
		drop_head(log);
	g_free(log->spare);
}

void chunk_log_add_chunk(struct chunk_log *log, size_t room)
{
	/* Chunks grow with the chunk log, so that a quiet probe stays small. */
	size_t usual =
		MIN(MAX(log->held, SMALLEST_CHUNK), MIN(log->limit / LEAST_CHUNKS, LARGEST_CHUNK));
	struct chunk *previous = log->tail;

	/* `room` is a generous bound, and must not leave most of each chunk unused. */
	append_chunk(log, room > usual / 8 ? usual + room : usual);
	while (log->held > log->limit && log->head != previous)
		drop_head(log);
}

void chunk_log_restart(struct chunk_log *log)
{
	if (log->tail->used)
		append_chunk(log, 0);
	log->start = log->tail->position;
	log->start_count = log->tail->count;
}

uint64_t chunk_log_oldest(const struct chunk_log *log)
{
	return MAX(log->start, log->head->position);
}

static void cursor_move(struct cursor *cursor, struct chunk *chunk, size_t at)
{
	chunk->references++;
	cursor_release(cursor);
	*cursor = (struct cursor){chunk, at};
}

uint64_t cursor_seek(struct cursor *cursor, const struct chunk_log *log, uint64_t position)
{
	struct chunk *chunk = log->head;

	if (position < chunk->position) {
		cursor_move(cursor, chunk, 0);
		return chunk->count - MIN(log->start_count, chunk->count);
	}
	while (chunk->next && position >= chunk->position + chunk->used)
		chunk = chunk->next;
	cursor_move(cursor, chunk, MIN(position - chunk->position, chunk->used));
	return 0;
}

uint64_t cursor_settle(struct cursor *cursor, const struct chunk_log *log)
{
	uint64_t skipped = 0;

	while (cursor->at == cursor->chunk->used && cursor->chunk != log->tail) {
		const struct chunk *done = cursor->chunk;
		struct chunk *next = done->is_dropped ? log->head : done->next;

		skipped += next->count - (done->count + done->events);
		cursor_move(cursor, next, 0);
	}
	return skipped;
}

struct cursor cursor_copy(const struct cursor *cursor)
{
	cursor->chunk->references++;
	return *cursor;
}

void cursor_release(struct cursor *cursor)
{
	g_clear_pointer(&cursor->chunk, chunk_unref);
}

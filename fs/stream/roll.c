#include "fs/stream/roll.h"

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

static void append_chunk(struct roll *roll, size_t capacity)
{
	struct chunk *chunk = g_realloc(g_steal_pointer(&roll->spare), sizeof(*chunk) + capacity);

	*chunk = (struct chunk){.references = 1, .capacity = capacity};
	if (roll->tail) {
		chunk->position = roll_end(roll);
		chunk->count = roll->tail->count + roll->tail->events;
		roll->tail->next = chunk;
	} else {
		roll->head = chunk;
	}
	roll->tail = chunk;
	roll->held += sizeof(*chunk) + capacity;
}

static void drop_head(struct roll *roll)
{
	struct chunk *chunk = roll->head;

	roll->head = chunk->next;
	roll->held -= sizeof(*chunk) + chunk->capacity;
	chunk->next = NULL;
	chunk->is_dropped = true;
	if (chunk->references > 1 || roll->spare) {
		chunk_unref(chunk);
		return;
	}
	g_clear_pointer(&chunk->kept, g_ptr_array_unref);
	roll->spare = chunk;
}

void roll_init(struct roll *roll, size_t limit)
{
	*roll = (struct roll){.limit = limit};
	append_chunk(roll, 0);
}

void roll_destroy(struct roll *roll)
{
	while (roll->head)
		drop_head(roll);
	g_free(roll->spare);
}

void roll_add_chunk(struct roll *roll, size_t room)
{
	/* Chunks grow with the roll, so that a quiet probe stays small. */
	size_t usual = MIN(MAX(roll->held, SMALLEST_CHUNK),
			   MIN(roll->limit / LEAST_CHUNKS, LARGEST_CHUNK));
	struct chunk *previous = roll->tail;

	/* `room` is a generous bound, and must not leave most of each chunk unused. */
	append_chunk(roll, room > usual / 8 ? usual + room : usual);
	while (roll->held > roll->limit && roll->head != previous)
		drop_head(roll);
}

void roll_restart(struct roll *roll)
{
	if (roll->tail->used)
		append_chunk(roll, 0);
	roll->start = roll->tail->position;
	roll->start_count = roll->tail->count;
}

uint64_t roll_oldest(const struct roll *roll)
{
	return MAX(roll->start, roll->head->position);
}

static void cursor_move(struct cursor *cursor, struct chunk *chunk, size_t at)
{
	chunk->references++;
	cursor_release(cursor);
	*cursor = (struct cursor){chunk, at};
}

uint64_t cursor_seek(struct cursor *cursor, const struct roll *roll, uint64_t position)
{
	struct chunk *chunk = roll->head;

	if (position < chunk->position) {
		cursor_move(cursor, chunk, 0);
		return chunk->count - MIN(roll->start_count, chunk->count);
	}
	while (chunk->next && position >= chunk->position + chunk->used)
		chunk = chunk->next;
	cursor_move(cursor, chunk, MIN(position - chunk->position, chunk->used));
	return 0;
}

uint64_t cursor_settle(struct cursor *cursor, const struct roll *roll)
{
	uint64_t skipped = 0;

	while (cursor->at == cursor->chunk->used && cursor->chunk != roll->tail) {
		const struct chunk *done = cursor->chunk;
		struct chunk *next = done->is_dropped ? roll->head : done->next;

		skipped += next->count - (done->count + done->events);
		cursor_move(cursor, next, 0);
	}
	return skipped;
}

void cursor_release(struct cursor *cursor)
{
	g_clear_pointer(&cursor->chunk, chunk_unref);
}

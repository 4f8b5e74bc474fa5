/*
 * One open file's place in a view. File offsets are real, so that `tail` can seek; but a reader
 * that goes on where it stopped follows its own cursor, and jumps over what has been dropped.
 */
#pragma once

#include "fs/stream/journal.h"

#include <sys/uio.h>

#define READER_PIECES 32

struct reader {
	struct view *view;
	GList link;
	bool follows; /* it waits for events, so records should be read as they come */
	struct cursor cursor;
	uint64_t offset;      /* at which the next read carries on */
	uint64_t steady_from; /* from here to `offset`, offsets and positions went in step */
	uint64_t last_start;  /* of the latest read */
	unsigned rewinds;
	bool has_jumped;
	char notice[FORMAT_NOTICE_BOUND];
	struct text unsent; /* of the notice */
};

/* What a read gets. It points into the view, so send it before that changes. */
struct reading {
	struct iovec pieces[READER_PIECES];
	int count;
	size_t size;
};

/* Starts at the oldest event kept. */
void reader_open(struct reader *reader, struct view *view, bool follows);
void reader_close(struct reader *reader);

void reader_skip_to_end(struct reader *reader);

/* The file's size was asked for in order to seek, so the next offset is a real one. */
void reader_expect_seek(struct reader *reader);

/* Takes up to `size` bytes at `offset`, none of them at or after the position `limit`. */
void reader_read(struct reader *reader, uint64_t offset, size_t size, uint64_t limit,
		 struct reading *reading);

/* Bytes between the reader and the end of the view. */
static inline uint64_t reader_backlog(const struct reader *reader)
{
	return chunk_log_end(&reader->view->lines) - cursor_position(&reader->cursor) +
	       reader->unsent.length;
}

/* Whether a following reader is near enough the end not to lose anything by more events. */
bool readers_have_room(const struct journal *journal);

/*
 * A stream's oldest bytes are dropped while programs read it as if it were a log file: `tail` scans
 * backwards, a shell's `read` seeks back over what it did not use, and a log shipper reopens the
 * file at the offset where it stopped. FUSE reports no seek, only each read's offset. So a read
 * that does not start where the last one ended is tried as each of those in turn, and none gets a
 * gap without a notice of how many events were in it.
 */
#include "fs/stream/reader.h"

#define BLANK_SIZE 4096

static void notice_loss(struct reader *reader, uint64_t lost)
{
	if (!lost)
		return;

	const char *end =
		format_notice(reader->notice, EVENT_LOST, lost, reader->view->formatter.encoding);
	reader->unsent = (struct text){reader->notice, end - reader->notice};
	reader->has_jumped = true;
}

static void go_to_offset(struct reader *reader, uint64_t offset)
{
	struct view *view = reader->view;
	uint64_t position = MAX(view->origin + offset, view->lines.start);

	reader->has_jumped = position != view->origin + offset;
	notice_loss(reader, cursor_seek(&reader->cursor, &view->lines, position));
	reader->steady_from = offset;
	reader->rewinds = view->rewinds;
}

void reader_open(struct reader *reader, struct view *view, bool follows)
{
	*reader = (struct reader){.view = view, .link.data = reader, .follows = follows};
	view_update(view);
	g_queue_push_tail_link(&view->readers, &reader->link);
	go_to_offset(reader, 0);
}

void reader_close(struct reader *reader)
{
	struct view *view = reader->view;

	g_queue_unlink(&view->readers, &reader->link);
	if (!reader->offset || reader->unsent.length) {
		cursor_release(&reader->cursor);
		return;
	}

	struct bookmark *bookmark = &view->bookmarks[view->closings++ % BOOKMARKS];
	cursor_release(&bookmark->cursor);
	*bookmark = (struct bookmark){reader->offset, reader->rewinds, reader->cursor};
}

/*
 * A log shipper that restarts seeks to the offset at which it stopped. That is not a real one if it
 * had jumped, and what lay there may be gone; its old cursor knows what it has missed.
 */
static bool resume(struct reader *reader, uint64_t offset)
{
	struct view *view = reader->view;

	for (unsigned age = 1; age <= BOOKMARKS && !reader->offset && !reader->last_start; age++) {
		struct bookmark *bookmark = &view->bookmarks[(view->closings - age) % BOOKMARKS];

		if (bookmark->offset == offset && bookmark->rewinds == view->rewinds) {
			cursor_release(&reader->cursor);
			reader->cursor = bookmark->cursor;
			reader->steady_from = offset;
			*bookmark = (struct bookmark){0};
			return true;
		}
	}
	return false;
}

void reader_skip_to_end(struct reader *reader)
{
	cursor_seek(&reader->cursor, &reader->view->lines, chunk_log_end(&reader->view->lines));
	reader->unsent.length = 0;
}

void reader_expect_seek(struct reader *reader)
{
	reader->steady_from = UINT64_MAX;
	reader->last_start = UINT64_MAX;
}

/* The shell's `read` takes a block, keeps one line and seeks back over the rest. */
static bool step_back(struct reader *reader, uint64_t offset)
{
	if (offset < reader->steady_from || offset > reader->offset ||
	    (offset == 0 && reader->rewinds != reader->view->rewinds))
		return false;

	uint64_t distance = reader->offset - offset;
	uint64_t position = cursor_position(&reader->cursor) - distance;
	if (distance <= reader->cursor.at)
		reader->cursor.at -= distance;
	else
		notice_loss(reader, cursor_seek(&reader->cursor, &reader->view->lines, position));
	return true;
}

static void add_piece(struct reading *reading, const char *bytes, size_t size)
{
	reading->pieces[reading->count++] = (struct iovec){(char *)bytes, size};
	reading->size += size;
}

/*
 * `tail` scans backwards in whole blocks, counting lines. What has been dropped reads as spaces
 * then: that holds no line, so it carries on to offset 0 and prints from there.
 */
static bool read_dropped(struct reader *reader, uint64_t offset, size_t size,
			 struct reading *reading)
{
	static const char blank[BLANK_SIZE] = {[0 ... BLANK_SIZE - 1] = ' '};
	struct view *view = reader->view;
	uint64_t oldest = chunk_log_oldest(&view->lines);

	if (!offset || offset >= reader->last_start || view->origin + offset >= oldest)
		return false;
	size = MIN(size, oldest - view->origin - offset);
	while (reading->size < size && reading->count < READER_PIECES)
		add_piece(reading, blank, MIN(size - reading->size, sizeof(blank)));
	cursor_seek(&reader->cursor, &view->lines, oldest);
	reader->steady_from = UINT64_MAX;
	return true;
}

static void read_lines(struct reader *reader, size_t size, uint64_t limit, struct reading *reading)
{
	struct cursor *cursor = &reader->cursor;

	while (reading->count < READER_PIECES && cursor_position(cursor) < limit) {
		size_t part = MIN(cursor->chunk->used - cursor->at, size - reading->size);

		part = MIN(part, limit - cursor_position(cursor));
		if (!part)
			return;
		add_piece(reading, cursor->chunk->data + cursor->at, part);
		cursor->at += part;
		if (cursor->chunk->is_dropped) /* leaving it would free what is about to be sent */
			return;
		cursor_settle(cursor, &reader->view->lines);
	}
}

void reader_read(struct reader *reader, uint64_t offset, size_t size, uint64_t limit,
		 struct reading *reading)
{
	reading->count = 0;
	reading->size = 0;
	if (offset != reader->offset) {
		reader->unsent.length = 0;
		if (!resume(reader, offset) && !step_back(reader, offset) &&
		    !read_dropped(reader, offset, size, reading))
			go_to_offset(reader, offset);
	}
	if (!reader->unsent.length)
		notice_loss(reader, cursor_settle(&reader->cursor, &reader->view->lines));

	/* A notice is a read of its own, so that the bytes after it are in step with offsets. */
	if (reader->unsent.length) {
		add_piece(reading, reader->unsent.bytes, MIN(size, reader->unsent.length));
		reader->unsent.bytes += reading->size;
		reader->unsent.length -= reading->size;
		reader->steady_from = offset + reading->size;
	} else {
		read_lines(reader, size, limit, reading);
	}
	reader->last_start = offset;
	reader->offset = offset + reading->size;
}

bool readers_have_room(const struct journal *journal)
{
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++) {
		const struct view *view = &journal->views[encoding];

		for (const GList *link = view->readers.head; link; link = link->next) {
			const struct reader *reader = link->data;

			if (reader->follows && reader_backlog(reader) <= view->lines.limit / 4)
				return true;
		}
	}
	return false;
}

/*
 * A journal is a probe's history: it keeps recent events, and shows them in two views, text and
 * JSON. A view is formatted once for all its readers, and not at all until somebody looks at it.
 */
#pragma once

#include "fs/event/format.h"
#include "fs/stream/chunk_log.h"

#define BOOKMARKS 8

/* Where a reader was when it closed its file. */
struct bookmark {
	uint64_t offset;
	unsigned rewinds;
	struct cursor cursor;
};

struct view {
	struct journal *journal;
	struct chunk_log lines;
	struct cursor next_event;
	struct formatter formatter;
	uint64_t origin;  /* the position that is offset 0 of the file */
	unsigned rewinds; /* how often that has moved */
	GQueue readers;	  /* struct reader */
	struct bookmark bookmarks[BOOKMARKS];
	unsigned closings;
};

struct journal {
	struct chunk_log events;
	struct view views[ENCODINGS];
	struct timespec modified;
};

void journal_init(struct journal *journal, size_t limit, bool with_probe);
void journal_destroy(struct journal *journal);

/* An event is built in place, and may be abandoned. */
static inline struct event *journal_reserve(struct journal *journal, size_t size)
{
	return (struct event *)chunk_log_reserve(&journal->events, size);
}

void journal_commit(struct journal *journal, const struct event *event);
void journal_add_notice(struct journal *journal, enum event_kind kind, uint64_t count,
			uint64_t time);

/* The text must be one printable line. */
void journal_add_text(struct journal *journal, const char *text, uint64_t time);

/* Formats new events for the views that have readers. Call it before many have piled up. */
void journal_publish(struct journal *journal);

/* How many events may be added between two of those calls. */
unsigned journal_step(const struct journal *journal);

/* New readers start after what is there now. With `rewind`, the files' sizes drop to 0 too. */
void journal_clear(struct journal *journal, bool rewind);

unsigned journal_readers(const struct journal *journal);

/* The event at a cursor into `journal->events`, or NULL; adds any that were dropped to `lost`. */
static inline const struct event *journal_peek(const struct journal *journal, struct cursor *cursor,
					       uint64_t *lost)
{
	if (cursor->at == cursor->chunk->used)
		*lost += cursor_settle(cursor, &journal->events);
	if (cursor->at == cursor->chunk->used)
		return NULL;
	return (const struct event *)(cursor->chunk->data + cursor->at);
}

/* Brings the view up to date, and returns the size of its file. */
uint64_t view_update(struct view *view);

/* For a journal that has no events: adds lines that stand for so many. A reader gets all or none.
 */
void view_add_lines(struct view *view, const GString *lines, uint64_t events);

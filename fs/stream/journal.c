/*
 * Events go into one chunk log, in binary. Each view has a cursor into that, and a chunk log of its
 * own for the lines made so far. Both logs drop their oldest chunks, so a view that has fallen
 * behind prints how many events it lost and goes on from the oldest that is left.
 */
#include "fs/stream/journal.h"

#define LARGEST_STEP 256
#define BYTES_PER_STEP 2048

void journal_init(struct journal *journal, size_t limit, bool with_probe)
{
	*journal = (struct journal){0};
	clock_gettime(CLOCK_REALTIME, &journal->modified);
	chunk_log_init(&journal->events, limit);
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++) {
		struct view *view = &journal->views[encoding];

		view->journal = journal;
		view->formatter.encoding = encoding;
		view->formatter.with_probe = with_probe;
		chunk_log_init(&view->lines, limit);
		cursor_seek(&view->next_event, &journal->events, 0);
	}
}

void journal_destroy(struct journal *journal)
{
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++) {
		for (int i = 0; i < BOOKMARKS; i++)
			cursor_release(&journal->views[encoding].bookmarks[i].cursor);
		cursor_release(&journal->views[encoding].next_event);
		chunk_log_destroy(&journal->views[encoding].lines);
	}
	chunk_log_destroy(&journal->events);
}

G_GNUC_NO_INLINE static void keep_layout(struct chunk *chunk, struct event_layout *event_layout)
{
	if (!chunk->kept)
		chunk->kept = g_ptr_array_new_with_free_func((GDestroyNotify)event_layout_unref);
	if (!g_ptr_array_find(chunk->kept, event_layout, NULL))
		g_ptr_array_add(chunk->kept, event_layout_ref(event_layout));
	chunk->last_kept = event_layout;
}

void journal_commit(struct journal *journal, const struct event *event)
{
	if (event->site && event->site->event_layout != journal->events.tail->last_kept)
		keep_layout(journal->events.tail, event->site->event_layout);
	chunk_log_commit(&journal->events, event->size, event_weight(event));
}

void journal_add_notice(struct journal *journal, enum event_kind kind, uint64_t count,
			uint64_t time)
{
	struct event *event = journal_reserve(journal, sizeof(*event));

	*event = (struct event){.size = sizeof(*event), .kind = kind, .time = time, .count = count};
	journal_commit(journal, event);
}

void journal_add_text(struct journal *journal, const char *text, uint64_t time)
{
	size_t length = strlen(text);
	size_t size = event_size(length);
	struct event *event = journal_reserve(journal, size);

	*event = (struct event){.size = size, .kind = EVENT_NOTICE, .time = time, .count = length};
	memcpy(event->data, text, event->count);
	journal_commit(journal, event);
}

static void add_loss(struct view *view, uint64_t lost)
{
	char *out = chunk_log_reserve(&view->lines, FORMAT_NOTICE_BOUND);

	chunk_log_commit(&view->lines,
			 format_notice(out, EVENT_LOST, lost, view->formatter.encoding) - out,
			 lost);
}

PER_EVENT uint64_t view_update(struct view *view)
{
	struct journal *journal = view->journal;
	const struct event *event;
	uint64_t lost = 0;

	if (cursor_position(&view->next_event) == chunk_log_end(&journal->events))
		return chunk_log_end(&view->lines) - view->origin;

	clock_gettime(CLOCK_REALTIME, &journal->modified);
	view->formatter.wall_offset = journal->modified.tv_sec * 1000000000LL +
				      journal->modified.tv_nsec - (int64_t)record_clock();
	for (; (event = journal_peek(journal, &view->next_event, &lost));
	     view->next_event.at += event->size) {
		if (event->kind == EVENT_LOST) {
			lost += event->count;
			continue;
		}
		if (lost)
			add_loss(view, lost);
		lost = 0;

		char *out = chunk_log_reserve(&view->lines, format_bound(event));
		chunk_log_commit(&view->lines, format_event(&view->formatter, event, out) - out,
				 event_weight(event));
	}
	if (lost)
		add_loss(view, lost);
	return chunk_log_end(&view->lines) - view->origin;
}

void view_add_lines(struct view *view, const GString *lines, uint64_t events)
{
	clock_gettime(CLOCK_REALTIME, &view->journal->modified);
	memcpy(chunk_log_reserve(&view->lines, lines->len), lines->str, lines->len);
	chunk_log_commit(&view->lines, lines->len, events);
}

G_GNUC_NO_INLINE void journal_publish(struct journal *journal)
{
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++)
		if (journal->views[encoding].readers.length)
			view_update(&journal->views[encoding]);
}

unsigned journal_step(const struct journal *journal)
{
	return CLAMP(journal->events.limit / BYTES_PER_STEP, 1, LARGEST_STEP);
}

void journal_clear(struct journal *journal, bool rewind)
{
	journal_publish(journal);
	chunk_log_restart(&journal->events);
	for (enum encoding encoding = 0; encoding < ENCODINGS; encoding++) {
		struct view *view = &journal->views[encoding];

		cursor_seek(&view->next_event, &journal->events, chunk_log_end(&journal->events));
		chunk_log_restart(&view->lines);
		if (rewind || !view->readers.length) {
			view->origin = view->lines.start;
			view->rewinds++;
		}
	}
}

unsigned journal_readers(const struct journal *journal)
{
	return journal->views[ENCODING_TEXT].readers.length +
	       journal->views[ENCODING_JSON].readers.length;
}

#include "fs/stream/timeline.h"

struct input {
	struct stream *stream;
	struct cursor cursor;
	const struct event *next;
};

static void input_clear(struct input *input)
{
	cursor_release(&input->cursor);
}

void timeline_init(struct timeline *timeline, size_t history)
{
	journal_init(&timeline->journal, history, true);
	timeline->inputs = g_array_new(FALSE, FALSE, sizeof(struct input));
	g_array_set_clear_func(timeline->inputs, (GDestroyNotify)input_clear);
}

void timeline_destroy(struct timeline *timeline)
{
	g_array_unref(timeline->inputs);
	journal_destroy(&timeline->journal);
}

void timeline_add(struct timeline *timeline, struct stream *stream)
{
	struct input input = {.stream = stream};

	stream_catch_up(stream);
	cursor_seek(&input.cursor, &stream->journal.events, chunk_log_end(&stream->journal.events));
	g_array_append_val(timeline->inputs, input);
}

void timeline_remove(struct timeline *timeline, struct stream *stream)
{
	for (unsigned i = timeline->inputs->len; i-- > 0;)
		if (g_array_index(timeline->inputs, struct input, i).stream == stream)
			g_array_remove_index(timeline->inputs, i);
}

static void look_ahead(struct timeline *timeline, struct input *input)
{
	uint64_t lost = 0;

	input->next = journal_peek(&input->stream->journal, &input->cursor, &lost);
	if (lost)
		journal_add_notice(&timeline->journal, EVENT_LOST, lost, 0);
}

void timeline_merge(struct timeline *timeline)
{
	g_autoptr(GPtrArray) busy = g_ptr_array_new();
	uint64_t horizon = UINT64_MAX;

	for (unsigned i = 0; i < timeline->inputs->len; i++) {
		struct input *input = &g_array_index(timeline->inputs, struct input, i);

		horizon = MIN(horizon, input->stream->complete_until);
		look_ahead(timeline, input);
		if (input->next)
			g_ptr_array_add(busy, input);
	}
	for (unsigned count = 1; busy->len; count++) {
		struct input *oldest = busy->pdata[0];

		for (unsigned i = 1; i < busy->len; i++) {
			struct input *other = busy->pdata[i];

			oldest = other->next->time < oldest->next->time ? other : oldest;
		}
		if (oldest->next->time > horizon)
			break;

		struct event *copy = journal_reserve(&timeline->journal, oldest->next->size);
		journal_commit(&timeline->journal, memcpy(copy, oldest->next, oldest->next->size));
		oldest->cursor.at += copy->size;
		look_ahead(timeline, oldest);
		if (!oldest->next)
			g_ptr_array_remove(busy, oldest);
		if (count % journal_step(&timeline->journal) == 0)
			journal_publish(&timeline->journal);
	}
	journal_publish(&timeline->journal);
}

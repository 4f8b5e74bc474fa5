/*
 * A merge compares the next event of every probe. But one probe's lock can be held for seconds,
 * while a parser names the frames of a stack, and whoever waited for it while holding the others'
 * would stop their readers too. So a merge visits the probes one at a time.
 *
 * It first finds the horizon: the time before which no probe will add an event. It then pins each
 * probe's events up to there. A journal only appends, and a chunk of it lives as long as a cursor
 * is on it, so the pinned events can be merged without any probe's lock. Last, it lets go of them.
 */
#include "fs/probe/state/timeline.h"

#include "fs/probe/state/announce.h"
#include "fs/probe/state/registry.h"
#include "fs/probe/state/subscriber.h"

/* Events that lie together in a chunk of a probe's journal. */
struct pinned_events {
	uint64_t lost;	      /* dropped from the journal just before them */
	struct cursor cursor; /* at the first that has not been merged */
	size_t end;
};

struct timeline_input {
	struct probe *probe;  /* a reference */
	struct cursor cursor; /* past what has been pinned; moved under the probe's lock */

	/* During a merge. */
	GArray *pinned;	 /* struct pinned_events; emptied under the probe's lock */
	unsigned merged; /* how many of those are done */
	const struct event *next;
};

static struct timeline_input *input_at(const struct timeline *timeline, unsigned index)
{
	return &g_array_index(timeline->inputs, struct timeline_input, index);
}

static void unpin(struct pinned_events *pinned)
{
	cursor_release(&pinned->cursor);
}

static void input_clear(struct timeline_input *input)
{
	lock_take(&input->probe->lock);
	cursor_release(&input->cursor);
	lock_release(&input->probe->lock);
	g_array_unref(input->pinned);
	probe_unref(input->probe);
}

struct timeline *timeline_new(struct probe_set *set)
{
	struct timeline *timeline = g_new(struct timeline, 1);

	*timeline = (struct timeline){
		.set = set,
		.lock = LOCK_INITIALIZER,
		.inputs = g_array_new(FALSE, FALSE, sizeof(struct timeline_input)),
	};
	g_array_set_clear_func(timeline->inputs, (GDestroyNotify)input_clear);
	journal_init(&timeline->journal, set->limits.history, true);
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	g_array_unref(timeline->inputs);
	journal_destroy(&timeline->journal);
	g_free(timeline);
}

/* The number of inputs if it is none. */
static unsigned index_of(const struct timeline *timeline, const struct probe *probe)
{
	unsigned index = 0;

	while (index < timeline->inputs->len && input_at(timeline, index)->probe != probe)
		index++;
	return index;
}

/* Follows it from now on. */
static void add_input(struct timeline *timeline, struct probe *probe)
{
	HOLD(probe);
	struct chunk_log *events = &probe->stream.journal.events;

	if (!probe->attachment)
		return;

	struct timeline_input input = {
		.probe = probe_ref(probe),
		.pinned = g_array_new(FALSE, FALSE, sizeof(struct pinned_events)),
	};
	g_array_set_clear_func(input.pinned, (GDestroyNotify)unpin);
	probe_catch_up(probe);
	cursor_seek(&input.cursor, events, chunk_log_end(events));
	g_array_append_val(timeline->inputs, input);
}

/* `timeline_open` may have found it in the registry already. */
void timeline_add(struct timeline *timeline, struct probe *probe)
{
	HOLD(timeline);

	if (timeline->set->has_timeline && index_of(timeline, probe) == timeline->inputs->len)
		add_input(timeline, probe);
}

void timeline_remove(struct timeline *timeline, struct probe *probe)
{
	HOLD(timeline);
	unsigned index = index_of(timeline, probe);

	if (index == timeline->inputs->len)
		return;
	timeline_catch_up(timeline);
	g_array_remove_index(timeline->inputs, index);
}

void timeline_open(struct timeline *timeline)
{
	owned(probe_list) list = registry_list(timeline->set->registry);

	timeline->set->has_timeline = true;
	for (unsigned i = 0; i < list->count; i++)
		add_input(timeline, list->probes[i]);
}

void timeline_close(struct timeline *timeline)
{
	timeline->set->has_timeline = false;
	g_array_set_size(timeline->inputs, 0);
	journal_destroy(&timeline->journal);
	journal_init(&timeline->journal, timeline->set->limits.history, true);
}

/* One that has ended, and is yet to be removed, holds nothing back. */
static uint64_t complete_until(struct probe *probe)
{
	HOLD(probe);
	return probe->attachment ? probe->stream.complete_until : UINT64_MAX;
}

static const struct event *event_at(const struct cursor *cursor)
{
	return (const struct event *)(cursor->chunk->data + cursor->at);
}

static void pin_events(struct timeline_input *input, uint64_t horizon)
{
	HOLD(input->probe);
	struct cursor *cursor = &input->cursor;

	for (;;) {
		struct pinned_events pinned = {0};
		const struct event *first =
			journal_peek(&input->probe->stream.journal, cursor, &pinned.lost);

		if (!pinned.lost && (!first || first->time > horizon))
			return;
		pinned.cursor = cursor_copy(cursor);
		while (cursor->at < cursor->chunk->used && event_at(cursor)->time <= horizon)
			cursor->at += event_at(cursor)->size;
		pinned.end = cursor->at;
		g_array_append_val(input->pinned, pinned);
	}
}

static void unpin_events(struct timeline_input *input)
{
	HOLD(input->probe);

	g_array_set_size(input->pinned, 0);
	input->merged = 0;
}

/* Moves `next` on to the input's next pinned event, or NULL. */
static void advance(struct timeline *timeline, struct timeline_input *input)
{
	for (; input->merged < input->pinned->len; input->merged++) {
		struct pinned_events *pinned =
			&g_array_index(input->pinned, struct pinned_events, input->merged);

		if (pinned->lost)
			journal_add_notice(&timeline->journal, EVENT_LOST, pinned->lost, 0);
		pinned->lost = 0;
		if (pinned->cursor.at < pinned->end) {
			input->next = event_at(&pinned->cursor);
			pinned->cursor.at += input->next->size;
			return;
		}
	}
	input->next = NULL;
}

/* `busy` has the inputs with a `next`, and is emptied. */
static void merge_pinned(struct timeline *timeline, GPtrArray *busy)
{
	for (unsigned count = 1; busy->len; count++) {
		struct timeline_input *oldest = busy->pdata[0];

		for (unsigned i = 1; i < busy->len; i++) {
			struct timeline_input *other = busy->pdata[i];

			oldest = other->next->time < oldest->next->time ? other : oldest;
		}

		struct event *copy = journal_reserve(&timeline->journal, oldest->next->size);
		journal_commit(&timeline->journal, memcpy(copy, oldest->next, oldest->next->size));
		advance(timeline, oldest);
		if (!oldest->next)
			g_ptr_array_remove(busy, oldest);
		if (count % journal_step(&timeline->journal) == 0)
			journal_publish(&timeline->journal);
	}
	journal_publish(&timeline->journal);
}

static void merge(struct timeline *timeline)
{
	g_autoptr(GPtrArray) busy = g_ptr_array_new();
	uint64_t horizon = UINT64_MAX;

	for (unsigned i = 0; i < timeline->inputs->len; i++) {
		uint64_t time = complete_until(input_at(timeline, i)->probe);

		horizon = MIN(horizon, time);
	}
	for (unsigned i = 0; i < timeline->inputs->len; i++) {
		struct timeline_input *input = input_at(timeline, i);

		pin_events(input, horizon);
		advance(timeline, input);
		if (input->next)
			g_ptr_array_add(busy, input);
	}
	merge_pinned(timeline, busy);
	for (unsigned i = 0; i < timeline->inputs->len; i++)
		if (input_at(timeline, i)->pinned->len)
			unpin_events(input_at(timeline, i));
	subscribers_wake(&timeline->journal, timeline->has_ended);
}

void timeline_merge(struct timeline *timeline)
{
	HOLD(timeline);
	merge(timeline);
}

void timeline_catch_up(struct timeline *timeline)
{
	uint64_t now = record_clock();

	for (unsigned i = 0; i < timeline->inputs->len; i++) {
		struct probe *probe = input_at(timeline, i)->probe;
		HOLD(probe);

		stream_drain(&probe->stream, now, UINT64_MAX);
		probe_announce(probe);
	}
	merge(timeline);
	timeline->set->last_drain = record_clock();
}

bool timeline_is_followed(struct timeline *timeline)
{
	HOLD(timeline);
	return readers_have_room(&timeline->journal);
}

void timeline_end(struct timeline *timeline)
{
	HOLD(timeline);

	timeline->has_ended = true;
	subscribers_wake(&timeline->journal, true);
}

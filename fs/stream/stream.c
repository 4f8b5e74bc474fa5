/*
 * The way of every event: stream_drain takes a record from the capture, has its source build the
 * event in the journal, and shows it to the summaries. While the settings change there are two
 * sources, whose records are taken in time order.
 */
#include "fs/stream/stream.h"

#include "resolver/common/name.h"

#include <inttypes.h>

void stream_init(struct stream *stream, struct event_source *source, size_t history)
{
	*stream = (struct stream){.source = source};
	journal_init(&stream->journal, history, false);
	if (source->layout->is_call)
		stream->histogram = g_new0(struct histogram, 1);
}

void stream_destroy(struct stream *stream)
{
	journal_destroy(&stream->journal);
	g_clear_pointer(&stream->top, top_free);
	g_clear_pointer(&stream->histogram, g_free);
}

void stream_empty(struct stream *stream)
{
	size_t history = stream->journal.events.limit;

	stream_destroy(stream);
	journal_init(&stream->journal, history, false);
}

G_GNUC_NO_INLINE static void add_lost(struct stream *stream, uint64_t lost)
{
	stream->lost += lost;
	journal_add_notice(&stream->journal, EVENT_LOST, lost, stream->complete_until);
	if (stream->top)
		top_add_lost(stream->top, lost);
	if (stream->histogram)
		stream->histogram->lost += lost;
}

static void add_event(struct stream *stream, struct event *event)
{
	/*
	 * A record with a time that has been passed was still being written then, so its thread
	 * was in the probe at the later time too.
	 */
	event->time = stream->complete_until = MAX(event->time, stream->complete_until);
	stream->events++;
	journal_commit(&stream->journal, event);
	if (stream->top)
		top_add(stream->top, event);
	if (stream->histogram)
		histogram_add(stream->histogram, event->duration);
}

static void take_record(struct stream *stream, const struct event_source *source,
			const struct record *record)
{
	if (stream->handover && !handover_keeps(stream->handover, source, record))
		return;
	if (record->kind == RECORD_LOSS) {
		add_lost(stream, record->lost);
		return;
	}

	struct event *event = event_source_build(source, record, &stream->journal);
	if (event)
		add_event(stream, event);
}

static bool take_next(struct stream *stream, uint64_t horizon)
{
	struct event_source *source = stream->source;
	const struct record *record = capture_peek(source->capture, horizon);

	if (stream->handover) {
		struct event_source *successor = stream->handover->successor;
		const struct record *earlier =
			capture_peek(successor->capture, record ? record->time : horizon);

		if (earlier) {
			source = successor;
			record = earlier;
		}
	}
	if (!record)
		return false;
	take_record(stream, source, record);
	capture_consume(source->capture);
	return true;
}

PER_EVENT void stream_drain(struct stream *stream, uint64_t horizon, uint64_t most)
{
	if (!stream->source)
		return;
	capture_begin_round(stream->source->capture);
	if (stream->handover)
		capture_begin_round(stream->handover->successor->capture);

	for (stream->is_behind = true; stream->is_behind && most;) {
		for (unsigned step = journal_step(&stream->journal); step && most; step--, most--) {
			stream->is_behind = take_next(stream, horizon);
			if (!stream->is_behind)
				break;
			stream->records++;
		}
		journal_publish(&stream->journal);
	}
	if (!stream->is_behind)
		stream->complete_until = MAX(stream->complete_until, horizon);
}

void stream_catch_up(struct stream *stream)
{
	stream_drain(stream, record_clock(), UINT64_MAX);
}

bool stream_is_counting(const struct stream *stream)
{
	const struct event_source *source = stream->source;

	return source && (stream->top || stream->histogram || stream->handover ||
			  !capture_is_recorder(source->capture));
}

bool stream_watch(struct stream *stream, enum wakeup wakeup, int epoll, uint64_t key)
{
	bool will_wake = capture_watch(stream->source->capture, wakeup, epoll, key);

	if (stream->handover)
		will_wake &=
			capture_watch(stream->handover->successor->capture, wakeup, epoll, key);
	return will_wake;
}

bool stream_note_missed(struct stream *stream, uint64_t missed)
{
	struct event_source *source = stream->source;

	if (missed <= source->missed)
		return false;
	stream_catch_up(stream);
	journal_add_notice(&stream->journal, EVENT_MISSED, missed - source->missed,
			   stream->complete_until);
	stream->missed += missed - source->missed;
	source->missed = missed;
	journal_publish(&stream->journal);
	return true;
}

void stream_note_unpaired(struct stream *stream, uint64_t unpaired)
{
	stream->unpaired += unpaired - stream->source->unpaired;
	stream->source->unpaired = unpaired;
}

void stream_add_notice(struct stream *stream, const char *text)
{
	g_autofree char *line = printable_copy(text);

	stream_catch_up(stream);
	journal_add_text(&stream->journal, line, stream->complete_until);
	journal_publish(&stream->journal);
}

void stream_begin_change(struct stream *stream, struct event_source *successor)
{
	stream->handover = handover_new(successor);
}

void stream_cut(struct stream *stream)
{
	stream->handover->cut = record_clock();
	stream_catch_up(stream);
	stream->handover->is_past_cut = true;
}

bool stream_awaits_stragglers(struct stream *stream, bool is_last_look)
{
	stream_catch_up(stream);
	if (is_last_look)
		handover_give_up_stragglers(stream->handover);
	return handover_has_stragglers(stream->handover);
}

bool stream_finish_change(struct stream *stream)
{
	bool was_cut = stream->handover->cut != UINT64_MAX;

	stream_catch_up(stream);
	if (was_cut)
		stream->source = stream->handover->successor;
	g_clear_pointer(&stream->handover, handover_free);
	return was_cut;
}

void stream_clear(struct stream *stream)
{
	journal_clear(&stream->journal, false);
	if (stream->histogram)
		memset(stream->histogram, 0, sizeof(*stream->histogram));
}

void stream_end(struct stream *stream)
{
	stream_catch_up(stream);
	stream->source = NULL;
}

void stream_describe(const struct stream *stream, bool is_taken_out, GString *text)
{
	const struct event_source *source = stream->source;

	g_string_append_printf(text, "events %" PRIu64 "\nlost %" PRIu64 "\nmissed %" PRIu64 "\n",
			       stream->events, stream->lost, stream->missed);
	if (stream->histogram)
		g_string_append_printf(text, "unpaired %" PRIu64 "\n", stream->unpaired);
	g_string_append_printf(text, "sites %u\nreaders %u\nrecords %" PRIu64 "\nbuffer %zu\n",
			       source && !is_taken_out ? capture_site_count(source->capture) : 0,
			       journal_readers(&stream->journal), stream->records,
			       source ? capture_ring_size(source->capture) : 0);
}

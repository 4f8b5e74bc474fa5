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

static void add_lost(struct stream *stream, uint64_t lost)
{
	if (!lost)
		return;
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

/* One record can end the calls of several functions, each of which tail-called the next. */
G_GNUC_NO_INLINE static void take_guarded_hit(struct stream *stream, struct event_source *source,
					      const struct record *record, bool counts)
{
	const GArray *sites = source->breakpoints->each[record->site].sites;
	bool is_of_call = false;

	for (unsigned i = 0; i < sites->len; i++) {
		struct event *event =
			event_source_build(source, record, g_array_index(sites, unsigned, i),
					   &stream->journal, &is_of_call);

		if (event && counts)
			add_event(stream, event);
	}
	breakpoints_count_hit(source->breakpoints, record, !is_of_call);
}

G_GNUC_NO_INLINE static void take_loss(struct event_source *source, const struct record *loss)
{
	calls_lose(&source->calls, loss);
	if (source->breakpoints)
		breakpoints_count_loss(source->breakpoints, loss);
}

static void take_record(struct stream *stream, struct event_source *source,
			const struct record *record)
{
	bool counts = !stream->handover || handover_keeps(stream->handover, source, record);
	bool is_hit = record->kind == RECORD_HIT;
	struct event *event = NULL;
	bool is_of_call;

	if (!is_hit)
		take_loss(source, record);
	else if (source->breakpoints)
		take_guarded_hit(stream, source, record, counts);
	else
		event = event_source_build(source, record, record->site, &stream->journal,
					   &is_of_call);
	if (event) {
		if (counts)
			add_event(stream, event);
		return;
	}

	uint64_t lost = calls_take_lost(&source->calls, is_hit ? NULL : record);
	if (counts)
		add_lost(stream, lost);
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
	return stream->source && (stream->top || stream->histogram || stream->source->breakpoints ||
				  !capture_is_recorder(stream->source->capture));
}

bool stream_holds_records(const struct stream *stream)
{
	return stream->source &&
	       (stream->handover || capture_holds_records(stream->source->capture));
}

bool stream_note_unrecorded(struct stream *stream, const struct unrecorded *unrecorded)
{
	struct event_source *source = stream->source;
	uint64_t missed = unrecorded->missed;
	/* Skipped records follow one another, so they are both halves of calls. */
	uint64_t dropped =
		unrecorded->dropped +
		(source->calls.pairing ? (unrecorded->skipped + 1) / 2 : unrecorded->skipped);

	if (missed <= source->missed && dropped == source->dropped)
		return false;
	stream_catch_up(stream);
	if (missed > source->missed) {
		journal_add_notice(&stream->journal, EVENT_MISSED, missed - source->missed,
				   stream->complete_until);
		stream->missed += missed - source->missed;
		source->missed = missed;
	}
	add_lost(stream, dropped - source->dropped);
	source->dropped = dropped;
	journal_publish(&stream->journal);
	return true;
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
	if (was_cut) {
		if (stream->source->calls.pairing)
			stream->unpaired += stream->source->calls.pairing->unpaired;
		stream->source = stream->handover->successor;
	}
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
	uint64_t unpaired = stream->unpaired;

	if (source && source->calls.pairing)
		unpaired +=
			source->calls.pairing->unpaired + pairing_abandoned(source->calls.pairing);
	g_string_append_printf(text, "events %" PRIu64 "\nlost %" PRIu64 "\nmissed %" PRIu64 "\n",
			       stream->events, stream->lost, stream->missed);
	if (stream->histogram)
		g_string_append_printf(text, "unpaired %" PRIu64 "\n", unpaired);
	g_string_append_printf(text, "sites %u\nreaders %u\nrecords %" PRIu64 "\nbuffer %zu\n",
			       source && !is_taken_out ? capture_site_count(source->capture) : 0,
			       journal_readers(&stream->journal), stream->records,
			       source ? capture_ring_size(source->capture) : 0);
}

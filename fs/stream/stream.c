#include "fs/stream/stream.h"

#include "resolver/common/name.h"

#include <inttypes.h>

void stream_init(struct stream *stream, struct attachment *attachment, size_t history)
{
	*stream = (struct stream){.attachment = attachment};
	journal_init(&stream->journal, history, false);
	if (attachment->event_layout->is_call)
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
G_GNUC_NO_INLINE static void take_guarded_hit(struct stream *stream, struct attachment *attachment,
					      const struct record *record, bool counts)
{
	const GArray *sites = attachment->breakpoints->each[record->site].sites;
	bool is_of_call = false;

	for (unsigned i = 0; i < sites->len; i++) {
		struct event *event =
			attachment_event(attachment, record, g_array_index(sites, unsigned, i),
					 &stream->journal, &is_of_call);

		if (event && counts)
			add_event(stream, event);
	}
	breakpoints_count_hit(attachment->breakpoints, record, !is_of_call);
}

G_GNUC_NO_INLINE static void take_loss(struct attachment *attachment, const struct record *loss)
{
	attachment_lose(attachment, loss);
	if (attachment->breakpoints)
		breakpoints_count_loss(attachment->breakpoints, loss);
}

static void take_record(struct stream *stream, struct attachment *attachment,
			const struct record *record)
{
	bool counts = !stream->handover || handover_keeps(stream->handover, attachment, record);
	bool is_hit = record->kind == RECORD_HIT;
	struct event *event = NULL;
	bool is_of_call;

	if (!is_hit)
		take_loss(attachment, record);
	else if (attachment->breakpoints)
		take_guarded_hit(stream, attachment, record, counts);
	else
		event = attachment_event(attachment, record, record->site, &stream->journal,
					 &is_of_call);
	if (event) {
		if (counts)
			add_event(stream, event);
		return;
	}

	uint64_t lost = attachment_take_lost(attachment, is_hit ? NULL : record);
	if (counts)
		add_lost(stream, lost);
}

static bool take_next(struct stream *stream, uint64_t horizon)
{
	struct attachment *attachment = stream->attachment;
	const struct record *record = capture_peek(attachment->capture, horizon);

	if (stream->handover) {
		struct attachment *successor = stream->handover->successor;
		const struct record *earlier =
			capture_peek(successor->capture, record ? record->time : horizon);

		if (earlier) {
			attachment = successor;
			record = earlier;
		}
	}
	if (!record)
		return false;
	take_record(stream, attachment, record);
	capture_consume(attachment->capture);
	return true;
}

PER_EVENT void stream_drain(struct stream *stream, uint64_t horizon, uint64_t most)
{
	if (!stream->attachment)
		return;
	capture_begin_round(stream->attachment->capture);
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
	return stream->attachment &&
	       (stream->top || stream->histogram || stream->attachment->breakpoints ||
		!capture_is_recorder(stream->attachment->capture));
}

bool stream_holds_records(const struct stream *stream)
{
	return stream->attachment &&
	       (stream->handover || capture_holds_records(stream->attachment->capture));
}

bool stream_note_unrecorded(struct stream *stream, const struct unrecorded *unrecorded)
{
	struct attachment *attachment = stream->attachment;
	uint64_t missed = unrecorded->missed;
	/* Skipped records follow one another, so they are both halves of calls. */
	uint64_t dropped =
		unrecorded->dropped +
		(attachment->pairing ? (unrecorded->skipped + 1) / 2 : unrecorded->skipped);

	if (missed <= attachment->missed && dropped == attachment->dropped)
		return false;
	stream_catch_up(stream);
	if (missed > attachment->missed) {
		journal_add_notice(&stream->journal, EVENT_MISSED, missed - attachment->missed,
				   stream->complete_until);
		stream->missed += missed - attachment->missed;
		attachment->missed = missed;
	}
	add_lost(stream, dropped - attachment->dropped);
	attachment->dropped = dropped;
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

void stream_begin_change(struct stream *stream, struct attachment *successor)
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

struct attachment *stream_finish_change(struct stream *stream)
{
	struct attachment *unused = stream->handover->successor;

	stream_catch_up(stream);
	if (stream->handover->cut != UINT64_MAX) {
		unused = stream->attachment;
		stream->attachment = stream->handover->successor;
		if (unused->pairing)
			stream->unpaired += unused->pairing->unpaired;
	}
	g_clear_pointer(&stream->handover, handover_free);
	return unused;
}

void stream_clear(struct stream *stream)
{
	journal_clear(&stream->journal, false);
	if (stream->histogram)
		memset(stream->histogram, 0, sizeof(*stream->histogram));
}

struct attachment *stream_end(struct stream *stream)
{
	stream_catch_up(stream);
	return g_steal_pointer(&stream->attachment);
}

void stream_describe(const struct stream *stream, GString *text)
{
	const struct attachment *attachment = stream->attachment;
	uint64_t unpaired = stream->unpaired;

	if (attachment && attachment->pairing)
		unpaired += attachment->pairing->unpaired + pairing_abandoned(attachment->pairing);
	g_string_append_printf(text, "events %" PRIu64 "\nlost %" PRIu64 "\nmissed %" PRIu64 "\n",
			       stream->events, stream->lost, stream->missed);
	if (stream->histogram)
		g_string_append_printf(text, "unpaired %" PRIu64 "\n", unpaired);
	g_string_append_printf(text, "sites %u\nreaders %u\nrecords %" PRIu64 "\nbuffer %zu\n",
			       attachment && !attachment->is_taken_out
				       ? capture_site_count(attachment->capture)
				       : 0,
			       journal_readers(&stream->journal), stream->records,
			       attachment ? capture_ring_size(attachment->capture) : 0);
}

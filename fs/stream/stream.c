/*
 * The way of every event: stream_drain takes a record from the capture, has its source build the
 * event in the journal, and counts it unless the kernel has. While the settings change there are
 * two sources, whose records are taken in time order. Both see each hit then, and only the daemon
 * can tell which of them speaks for it, so the kernel counts for neither.
 */
#include "fs/stream/stream.h"

#include "fs/stream/counts.h"
#include "fs/stream/graphs.h"
#include "resolver/common/name.h"

#include <inttypes.h>

static bool kernel_counts(const struct stream *stream)
{
	return !stream->handover && capture_can_count(stream->source->capture);
}

static void set_output(struct stream *stream)
{
	bool counts = kernel_counts(stream);

	capture_set_output(stream->source->capture, counts, !counts || !stream->is_summary_only);
}

static void set_source(struct stream *stream, struct event_source *source)
{
	stream->source = source;
	stream->has_pairs = source->layout->has_duration;
}

void stream_init(struct stream *stream, struct event_source *source, size_t history)
{
	*stream = (struct stream){.summary = summary_new(source->aggregation)};
	journal_init(&stream->journal, history, false);
	set_source(stream, source);
	set_output(stream);
}

void stream_destroy(struct stream *stream)
{
	journal_destroy(&stream->journal);
	g_clear_pointer(&stream->summary, summary_free);
}

void stream_empty(struct stream *stream)
{
	size_t history = stream->journal.events.limit;

	journal_destroy(&stream->journal);
	journal_init(&stream->journal, history, false);
	summary_clear(stream->summary, SUMMARY_ALL);
}

G_GNUC_NO_INLINE static void add_loss(struct stream *stream, const struct event_source *source,
				      const struct record *loss)
{
	stream->lost += loss->lost;
	if (!stream->is_summary_only)
		journal_add_notice(&stream->journal, EVENT_LOST, loss->lost,
				   stream->complete_until);
	summary_add_lost(stream->summary,
			 capture_can_count(source->capture) ? loss->lost_uncounted : loss->lost);
}

/*
 * Around the cut, an event can come from the source that the summary is not set up for. Its fields
 * may lie elsewhere, and under another `value` it means nothing.
 */
G_GNUC_NO_INLINE static void
count_straggler(struct stream *stream, const struct event_source *source, const struct event *event)
{
	struct event_source *other =
		source == stream->source ? stream->handover->successor : stream->source;

	if (stream->restart.parts == SUMMARY_ALL)
		return;
	summary_set_aggregation(stream->summary, source->aggregation);
	summary_add_event(stream->summary, event);
	summary_set_aggregation(stream->summary, other->aggregation);
}

G_GNUC_NO_INLINE static void count_event(struct stream *stream, const struct event_source *source,
					 const struct event *event)
{
	if (source->aggregation == summary_aggregation(stream->summary))
		summary_add_event(stream->summary, event);
	else
		count_straggler(stream, source, event);
}

G_GNUC_NO_INLINE static void take_key(struct stream *stream, struct event_source *source,
				      const struct record *record)
{
	const struct event *event = event_source_build(source, record, &stream->journal);

	if (record->slot == NO_SLOT)
		count_event(stream, source, event);
	else if (source->aggregation->key_count)
		slot_keys_add(&source->slot_keys, record->slot, source->aggregation, event);
}

static void take_hit(struct stream *stream, const struct event_source *source,
		     const struct record *record)
{
	struct event *event = event_source_build(source, record, &stream->journal);

	if (!event)
		return;
	/*
	 * A record with a time that has been passed was still being written then, so its thread
	 * was in the probe at the later time too.
	 */
	event->time = stream->complete_until = MAX(event->time, stream->complete_until);
	if (!record->is_counted)
		count_event(stream, source, event);
	if (stream->is_summary_only)
		return;
	stream->events++;
	journal_commit(&stream->journal, event);
}

static void commit_copy(struct stream *stream, const struct event *event)
{
	struct journal *journal = &stream->journal;

	journal_commit(journal, memcpy(journal_reserve(journal, event->size), event, event->size));
	if (++stream->events % journal_step(journal) == 0)
		journal_publish(journal);
}

/* Its events keep their times, although later ones may have been committed meanwhile. */
static void take_tree(struct stream *stream, const struct event_source *source,
		      const struct call_tree *tree)
{
	const struct event *outermost = tree->events->pdata[tree->events->len - 1];

	if (source->filter && !filter_passes(source->filter, outermost))
		return;
	stream->complete_until = MAX(outermost->time, stream->complete_until);
	if (!event_is_unended(outermost))
		count_event(stream, source, outermost);
	if (stream->is_summary_only)
		return;
	for (unsigned i = 0; i < tree->events->len; i++)
		commit_copy(stream, tree->events->pdata[i]);
	if (tree->cut->len)
		journal_add_text(&stream->journal, tree->cut->str, stream->complete_until);
}

static void take_trees(struct stream *stream, const struct event_source *source)
{
	for (struct call_tree *tree; source->graphs && (tree = graphs_take_tree(source->graphs));
	     call_tree_free(tree))
		take_tree(stream, source, tree);
}

/* While the settings change, the record that ends a tree decides which source speaks for it. */
G_GNUC_NO_INLINE static void take_graph_hit(struct stream *stream, struct event_source *source,
					    const struct record *record)
{
	const struct event *event = event_source_build(source, record, &stream->journal);
	bool is_wanted = true;

	if (stream->handover && graph_hit_ends_tree(record, event))
		is_wanted = handover_keeps(stream->handover, source, record);
	else if (stream->handover)
		is_wanted = (record->time >= stream->handover->cut) == (source != stream->source);
	source->graphs = source->graphs ?: graphs_new();
	graphs_add(source->graphs, record, event, is_wanted);
	take_trees(stream, source);
}

G_GNUC_NO_INLINE static void note_loss_of_calls(struct event_source *source,
						const struct record *loss)
{
	source->graphs = source->graphs ?: graphs_new();
	graphs_note_loss(source->graphs, loss->lost_until);
}

G_GNUC_NO_INLINE static void settle_graphs(struct stream *stream, uint64_t horizon)
{
	graphs_settle(stream->source->graphs, horizon);
	take_trees(stream, stream->source);
	journal_publish(&stream->journal);
}

/* The trees that began before that time, and that the source will hear no more of. */
static void give_up_graphs(struct stream *stream, uint64_t time)
{
	if (!stream->source || !stream->source->graphs)
		return;
	graphs_give_up(stream->source->graphs, time);
	settle_graphs(stream, UINT64_MAX);
}

static void take_record(struct stream *stream, struct event_source *source,
			const struct record *record)
{
	if (record->kind == RECORD_KEY) {
		take_key(stream, source, record);
		return;
	}
	stream->records++;
	if (record->kind == RECORD_GRAPH) {
		take_graph_hit(stream, source, record);
		return;
	}
	if (record->kind == RECORD_LOSS && source->layout->is_graph)
		note_loss_of_calls(source, record);
	if (stream->handover && !handover_keeps(stream->handover, source, record))
		return;
	if (record->kind == RECORD_LOSS)
		add_loss(stream, source, record);
	else
		take_hit(stream, source, record);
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
		}
		journal_publish(&stream->journal);
	}
	if (!stream->is_behind && stream->source->graphs)
		settle_graphs(stream, horizon);
	if (!stream->is_behind)
		stream->complete_until = MAX(stream->complete_until, horizon);
}

void stream_catch_up(struct stream *stream)
{
	stream_drain(stream, record_clock(), UINT64_MAX);
}

static struct closing close_counts(struct stream *stream)
{
	struct closing closing = {.earliest = record_clock()};

	if (stream->source)
		capture_close_counts(stream->source->capture);
	closing.latest = record_clock();
	return closing;
}

static void take_closed_counts(struct stream *stream, struct closing closing)
{
	stream_drain(stream, closing.latest, UINT64_MAX);
	if (stream->source)
		counts_take(stream->source, stream->summary);
}

static struct closing take_counts(struct stream *stream)
{
	struct closing closing = close_counts(stream);

	take_closed_counts(stream, closing);
	return closing;
}

void stream_take_counts(struct stream *stream)
{
	take_counts(stream);
}

bool stream_take_due_counts(struct stream *stream)
{
	bool is_due = capture_counts_are_due(stream->source->capture);

	if (is_due)
		take_counts(stream);
	return is_due;
}

void stream_restart_summary(struct stream *stream, enum summary_part parts)
{
	take_counts(stream);
	summary_clear(stream->summary, parts);
}

void stream_set_summary_only(struct stream *stream, bool on)
{
	stream_catch_up(stream);
	stream->is_summary_only = on;
	set_output(stream);
}

void stream_open_rate(struct stream *stream)
{
	if (!stream->rate)
		stream->rate = rate_new(stream->summary, stream->journal.events.limit,
					take_counts(stream));
}

void stream_close_rate(struct stream *stream)
{
	if (!journal_readers(&stream->rate->journal))
		rate_free(g_steal_pointer(&stream->rate), stream->summary);
}

void stream_end_second(struct stream *stream)
{
	struct closing closing = take_counts(stream);

	if (stream->rate)
		rate_end_second(stream->rate, stream->summary, closing);
}

/* Every probe has a count, but one that nobody has asked for is not worth reading a flood. */
static bool is_summary_wanted(const struct stream *stream)
{
	const struct aggregation *aggregation = stream->source->aggregation;

	return aggregation->key_count || aggregation->value_name || stream->is_summary_only ||
	       stream->rate;
}

bool stream_is_counting(const struct stream *stream)
{
	return stream->source &&
	       (stream->handover || !capture_is_recorder(stream->source->capture) ||
		(!kernel_counts(stream) && is_summary_wanted(stream)));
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
	if (!stream->is_summary_only)
		journal_add_notice(&stream->journal, EVENT_MISSED, missed - source->missed,
				   stream->complete_until);
	summary_add_missed(stream->summary, missed - source->missed);
	stream->missed += missed - source->missed;
	source->missed = missed;
	journal_publish(&stream->journal);
	return true;
}

/* A thread's last records are read after it is known to have gone. */
bool stream_end_abandoned_graphs(struct stream *stream)
{
	const struct event_source *source = stream->source;
	uint64_t events = stream->events;

	if (!source->layout->is_graph || stream->handover)
		return false;
	stream_catch_up(stream);
	if (source->graphs && graphs_find_exits(source->graphs, source->capture))
		stream_catch_up(stream);
	return stream->events != events;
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

void stream_begin_change(struct stream *stream, struct event_source *successor,
			 struct restart restart)
{
	/* The ring is about to hold hits that nothing else has counted, so it gets all its room. */
	stream_catch_up(stream);
	stream->handover = handover_new(successor);
	stream->restart = restart;
	set_output(stream);
}

void stream_cut(struct stream *stream)
{
	struct handover *handover = stream->handover;
	struct closing closing = close_counts(stream);

	handover->cut = closing.latest;
	take_closed_counts(stream, closing);
	if (stream->rate && (stream->restart.parts & SUMMARY_ROWS))
		rate_end_second(stream->rate, stream->summary, closing);
	summary_set_aggregation(stream->summary, handover->successor->aggregation);
	summary_clear(stream->summary, stream->restart.parts);
	stream_catch_up(stream);
	handover->is_past_cut = true;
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

	take_counts(stream);
	if (was_cut) {
		give_up_graphs(stream, stream->handover->cut);
		/* Once more, for what the old source has added since the cut. */
		summary_clear(stream->summary, stream->restart.parts);
		if (stream->restart.clears_history)
			journal_clear(&stream->journal, false);
		set_source(stream, stream->handover->successor);
	}
	g_clear_pointer(&stream->handover, handover_free);
	set_output(stream);
	stream_catch_up(stream);
	return was_cut;
}

void stream_end(struct stream *stream)
{
	stream_end_second(stream);
	give_up_graphs(stream, UINT64_MAX);
	stream->source = NULL;
}

static unsigned count_readers(const struct stream *stream)
{
	return journal_readers(&stream->journal) +
	       (stream->rate ? journal_readers(&stream->rate->journal) : 0);
}

void stream_describe(const struct stream *stream, bool is_taken_out, GString *text)
{
	const struct event_source *source = stream->source;

	g_string_append_printf(text, "events %" PRIu64 "\nlost %" PRIu64 "\nmissed %" PRIu64 "\n",
			       stream->events, stream->lost, stream->missed);
	if (stream->has_pairs)
		g_string_append_printf(text, "unpaired %" PRIu64 "\n", stream->unpaired);
	g_string_append_printf(text, "sites %u\nreaders %u\nrecords %" PRIu64 "\nbuffer %zu\n",
			       source && !is_taken_out ? capture_site_count(source->capture) : 0,
			       count_readers(stream), stream->records,
			       source ? capture_ring_size(source->capture) : 0);
}

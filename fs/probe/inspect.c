#include "fs/probe/inspect.h"

#include "fs/probe/state/announce.h"
#include "fs/stream/reader.h"

static bool has_site_in_kernel(const struct plan *plan)
{
	return plan->kind != PLAN_PROGRAM || (plan->start && plan->start->kind != PLAN_PROGRAM);
}

/*
 * When the kernel skips the program of a kprobe or a tracepoint, nothing runs that could wake the
 * daemon. So for as long as a reader waits for such a probe, there is never a last time to ask.
 * Nor is there for a reader of `rate`, whose hits may send no records.
 */
bool probe_may_have_missed(const struct probe *probe)
{
	const struct stream *stream = &probe->stream;

	if (!probe->attachment)
		return false;
	return stream->records != probe->records_checked || (probe->is_enabled && stream->rate) ||
	       (probe->is_enabled && has_site_in_kernel(stream->source->layout->plan) &&
		(probe->set->has_timeline || readers_have_room(&stream->journal)));
}

void probe_count_missed(struct probe *probe)
{
	lock_take(&probe->lock);
	probe->records_checked = probe->stream.records;
	lock_release(&probe->lock);

	uint64_t missed = capture_missed(probe->attachment->capture);
	HOLD(probe);
	bool has_new_trees = stream_end_abandoned_graphs(&probe->stream);
	if (stream_note_missed(&probe->stream, missed) || has_new_trees)
		probe_announce(probe);
}

void probe_count_unpaired(struct probe *probe)
{
	if (!probe->stream.has_pairs)
		return;

	uint64_t unpaired = capture_unpaired(probe->attachment->capture);

	HOLD(probe);
	stream_note_unpaired(&probe->stream, unpaired);
}

const char *probe_fault(const struct probe *probe)
{
	return probe->is_enabled ? capture_fault(probe->attachment->capture) : NULL;
}

static void check_fault(struct probe *probe)
{
	HOLD(probe);
	probe->fault = probe_fault(probe);
}

bool probe_inspect(struct probe *probe, bool is_for_stats)
{
	bool is_engine_busy = engine_is_busy(probe->set->engine);
	/* Each in a queue would wait for a pause of its own. */
	owned(change_lock) changing =
		change_lock_try(&probe->changing, TO_INSPECT, !is_engine_busy);

	if (!changing || !probe->attachment)
		return changing;
	if (is_for_stats) {
		check_fault(probe);
		probe_count_unpaired(probe);
	}
	probe_count_missed(probe);
	return true;
}

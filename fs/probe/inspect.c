#include "fs/probe/inspect.h"

#include "fs/probe/state/announce.h"

void probe_count_missed(struct probe *probe)
{
	struct unrecorded unrecorded = capture_unrecorded(probe->attachment->capture);

	HOLD(probe);
	probe->records_checked = probe->stream.records;
	if (stream_note_unrecorded(&probe->stream, &unrecorded))
		probe_announce(probe);
}

const char *probe_fault(const struct probe *probe)
{
	return probe->is_enabled ? capture_fault(probe->attachment->capture) : NULL;
}

/* If the answer would have to wait for a large batch, the last one stands. */
static void check_fault(struct probe *probe, bool is_engine_busy)
{
	if (is_engine_busy && capture_fault_waits(probe->attachment->capture))
		return;

	const char *fault = probe_fault(probe);
	HOLD(probe);
	probe->fault = fault;
}

bool probe_inspect(struct probe *probe, bool with_fault)
{
	bool is_engine_busy = engine_is_busy(probe->set->engine);
	/* Each in a queue would wait for a pause of its own. */
	owned(change_lock) changing =
		change_lock_try(&probe->changing, TO_INSPECT, !is_engine_busy);

	if (changing && probe->attachment) {
		if (with_fault)
			check_fault(probe, is_engine_busy);
		probe_count_missed(probe);
	}
	return changing;
}

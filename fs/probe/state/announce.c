#include "fs/probe/state/announce.h"

#include "fs/probe/state/subscriber.h"

#include <stdatomic.h>
#include <sys/eventfd.h>

void wake_pump(struct probe_set *set)
{
	if (atomic_exchange(&set->pump_is_idle, false))
		eventfd_write(set->pump_bell, 1);
}

void probe_wake_pump(struct probe *probe)
{
	probe->needs_pump = true;
	wake_pump(probe->set);
}

void probe_announce(struct probe *probe)
{
	struct stream *stream = &probe->stream;

	subscribers_wake(&stream->journal, !probe->attachment);
	if (stream->rate)
		subscribers_wake(&stream->rate->journal, !probe->attachment);
	probe->second_due = stream->rate && probe->attachment ? stream->rate->due : 0;
	if (stream_is_counting(stream) || readers_have_room(&stream->journal) ||
	    probe->set->has_timeline)
		probe->pump_wait = WAITS_FOR_NOTHING;
	if (probe->attachment && probe->pump_wait == WAITS_FOR_NOTHING)
		probe_wake_pump(probe);
}

void probe_catch_up(struct probe *probe)
{
	stream_catch_up(&probe->stream);
	probe_announce(probe);
	probe->set->last_drain = record_clock();
}

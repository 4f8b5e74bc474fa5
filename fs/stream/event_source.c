#include "fs/stream/event_source.h"

#include "fs/stream/graphs.h"

void event_source_destroy(struct event_source *source)
{
	g_clear_pointer(&source->filter, filter_free);
	g_clear_pointer(&source->graphs, graphs_free);
	slot_keys_destroy(&source->slot_keys);
	g_clear_pointer(&source->aggregation, aggregation_unref);
	g_clear_pointer(&source->layout, event_layout_unref);
}

struct event *event_source_build(const struct event_source *source, const struct record *record,
				 struct journal *journal)
{
	const struct site_layout *sites = source->layout->sites;
	const struct site_layout *begins = (source->layout->start ?: source->layout)->sites;
	size_t start_stack_size = record->start_stack ? strlen(record->start_stack) + 1 : 0;
	size_t stack_size = record->stack ? strlen(record->stack) : 0;
	size_t values_size = (size_t)record->hit.size + record->begin.size;
	size_t size = event_size(values_size + stack_size + start_stack_size);
	struct event *event = journal_reserve(journal, size);

	*event = (struct event){
		.size = size,
		.kind = EVENT_HIT,
		.has_stack = record->stack,
		.has_start_stack = record->start_stack,
		.cpu = record->cpu,
		.tid = record->tid,
		.pid = record->pid,
		.hit_size = record->hit.size,
		.begin_size = record->begin.size,
		.stack_size = stack_size,
		.time = record->time,
		.duration = record->duration,
		.site = &sites[record->hit.site],
		.begin = record->begin.block ? &begins[record->begin.site] : NULL,
	};
	copy_short((char *)event->data, (const char *)record->hit.block, record->hit.size);
	if (record->begin.block)
		copy_short((char *)event->data + record->hit.size,
			   (const char *)record->begin.block, record->begin.size);
	if (record->stack)
		memcpy(event->data + values_size, record->stack, stack_size);
	if (record->start_stack)
		memcpy(event->data + values_size + stack_size, record->start_stack,
		       start_stack_size);
	if (!source->filter || record->kind != RECORD_HIT)
		return event;
	return filter_passes(source->filter, event) ? event : NULL;
}

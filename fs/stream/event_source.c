/*
 * Most hits are events as they stand, and the engine writes their values straight into the journal.
 * For the others it is the values that say whether there is an event, so they are written aside.
 */
#include "fs/stream/event_source.h"

void event_source_destroy(struct event_source *source)
{
	calls_destroy(&source->calls);
	g_clear_pointer(&source->breakpoints, breakpoints_free);
	g_clear_pointer(&source->filter, filter_free);
	g_clear_pointer(&source->layout, event_layout_unref);
	g_clear_pointer(&source->scratch, g_free);
}

/* With room for this many bytes of values. */
static struct event *begin_event(struct journal *journal, const struct site_layout *site,
				 const struct record *record, const char *stack, size_t room)
{
	size_t stack_size = stack ? strlen(stack) : 0;
	struct event *event = journal_reserve(journal, event_size(room + stack_size));

	*event = (struct event){
		.kind = EVENT_HIT,
		.has_stack = stack,
		.cpu = record->cpu,
		.tid = record->tid,
		.stack_size = stack_size,
		.time = record->time,
		.site = site,
	};
	return event;
}

/* Once the values are in. */
static struct event *end_event(struct event *event, const char *stack)
{
	size_t values = (size_t)event->hit_size + event->begin_size;

	if (stack)
		memcpy(event->data + values, stack, event->stack_size);
	event->size = event_size(values + event->stack_size);
	return event;
}

static struct event *build_plain(struct event_source *source, const struct record *record,
				 unsigned site, struct journal *journal)
{
	struct event *event =
		begin_event(journal, &source->layout->sites[site], record, record->stack,
			    capture_values_bound(source->capture, record, site));

	event->hit_size = capture_write_values(source->capture, record, site, event->data);
	return end_event(event, record->stack);
}

static struct hit write_aside(struct event_source *source, const struct record *record,
			      unsigned site)
{
	size_t bound = capture_values_bound(source->capture, record, site);

	if (bound > source->scratch_size) {
		source->scratch = g_realloc(source->scratch, bound);
		source->scratch_size = bound;
	}
	return (struct hit){&source->layout->sites[site], source->scratch,
			    capture_write_values(source->capture, record, site, source->scratch)};
}

G_GNUC_NO_INLINE PER_EVENT static struct event *
build_if_event(struct event_source *source, const struct record *record, unsigned site,
	       struct journal *journal, bool *is_of_call)
{
	struct hit hit = write_aside(source, record, site);
	const struct open_call *call = NULL;

	if (!calls_take(&source->calls, &hit, record, &call, is_of_call))
		return NULL;

	const char *stack = pairing_stack(call, record);
	struct event *event =
		begin_event(journal, hit.site, record, stack, hit.size + (call ? call->size : 0));

	event->hit_size = hit.size;
	copy_short((char *)event->data, (const char *)hit.values, hit.size);
	if (call) {
		event->begin = call->site;
		event->begin_size = call->size;
		event->duration = record->time - MIN(call->time, record->time);
		copy_short((char *)event->data + hit.size, (const char *)call->data, call->size);
	}
	return end_event(event, stack);
}

struct event *event_source_build(struct event_source *source, const struct record *record,
				 unsigned site, struct journal *journal, bool *is_of_call)
{
	struct event *event = !source->breakpoints && source->layout->sites[site].is_plain_hit
				      ? build_plain(source, record, site, journal)
				      : build_if_event(source, record, site, journal, is_of_call);

	return event && (!source->filter || filter_passes(source->filter, event)) ? event : NULL;
}

/* Matches a hit's two records by thread: nothing else of that thread can come between them. */
#include "fs/stream/handover.h"

struct handover *handover_new(struct event_source *successor)
{
	struct handover *handover = g_new0(struct handover, 1);

	handover->successor = successor;
	handover->start = record_clock();
	handover->cut = UINT64_MAX;
	handover->leads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return handover;
}

void handover_free(struct handover *handover)
{
	g_hash_table_unref(handover->leads);
	g_free(handover);
}

/*
 * The kernel runs the newer of two kprobes or uprobes first, but a kretprobe's return handlers
 * unwind in reverse. It runs a tracepoint's programs oldest first.
 */
static bool comes_first(const struct event_source *source, const struct record *record, bool is_new)
{
	enum plan_kind kind = source->layout->plan->kind;

	return is_new != (kind == PLAN_TRACEPOINT ||
			  (kind == PLAN_KERNEL && event_source_site(source, record)->on_return));
}

/* One hit can end the calls of several functions, each of which tail-called the next. */
static gpointer key_of(const struct event_source *source, const struct record *record)
{
	uint32_t thread = record->tid ?: ~record->cpu; /* the idle threads all have id 0 */
	uint64_t function = g_str_hash(event_source_site(source, record)->function);

	return GSIZE_TO_POINTER(function << 32 | thread);
}

static uint64_t time_of_hit(struct handover *handover, const struct event_source *source,
			    const struct record *record)
{
	bool is_new = source == handover->successor;
	gpointer key = key_of(source, record);
	uint64_t time = record->time;

	/* The successor has not seen this call begin, and so sends nothing at its end. */
	if (!is_new && record->begin.block && time - record->duration < handover->start)
		return 0;
	/* Two timers are not in step, so no hit has a second record. */
	if (source->layout->plan->kind == PLAN_TIMER)
		return time;
	if (comes_first(source, record, is_new)) {
		/* It was still being written at the cut, too late to be waited for. */
		if (is_new && handover->is_past_cut)
			time = MAX(time, handover->cut);

		g_hash_table_insert(handover->leads, key, g_memdup2(&time, sizeof(time)));
		return time;
	}

	const uint64_t *lead = g_hash_table_lookup(handover->leads, key);
	if (lead)
		time = *lead;
	else if (!is_new) /* the successor has not seen this hit, however late it is */
		time = 0;
	g_hash_table_remove(handover->leads, key);
	return time;
}

bool handover_keeps(struct handover *handover, const struct event_source *source,
		    const struct record *record)
{
	bool is_new = source == handover->successor;
	uint64_t time = record->kind != RECORD_LOSS ? time_of_hit(handover, source, record)
			: is_new		    ? record->lost_until
						    : record->time;

	return (time >= handover->cut) == is_new;
}

static gboolean is_straggler(G_GNUC_UNUSED gpointer key, gpointer lead, gpointer cut)
{
	return *(const uint64_t *)lead < *(const uint64_t *)cut;
}

bool handover_has_stragglers(const struct handover *handover)
{
	uint64_t cut = handover->cut;

	return g_hash_table_find(handover->leads, is_straggler, &cut);
}

void handover_give_up_stragglers(struct handover *handover)
{
	g_hash_table_foreach_remove(handover->leads, is_straggler, &handover->cut);
}

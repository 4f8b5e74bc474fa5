/* Matches a hit's two records by thread: nothing else of that thread can come between them. */
#include "fs/stream/handover.h"

struct handover *handover_new(struct event_source *successor)
{
	struct handover *handover = g_new0(struct handover, 1);

	handover->successor = successor;
	handover->cut = UINT64_MAX;
	handover->leads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return handover;
}

void handover_free(struct handover *handover)
{
	g_hash_table_unref(handover->leads);
	g_free(handover);
}

/* The kernel runs the newer probe first. A kretprobe's return handlers unwind in reverse. */
static bool comes_first(const struct event_source *source, const struct record *record, bool is_new)
{
	return is_new != (source->layout->plan->kind == PLAN_KERNEL &&
			  event_source_site(source, record)->on_return);
}

static uint64_t time_of_hit(struct handover *handover, const struct record *record, bool is_first,
			    bool is_new)
{
	/* The idle threads all have id 0. */
	gpointer thread =
		record->tid ? GINT_TO_POINTER(record->tid) : GINT_TO_POINTER(~record->cpu);
	uint64_t time = record->time;

	if (is_first) {
		/* It was still being written at the cut, too late to be waited for. */
		if (is_new && handover->is_past_cut)
			time = MAX(time, handover->cut);

		g_hash_table_insert(handover->leads, thread, g_memdup2(&time, sizeof(time)));
		return time;
	}

	const uint64_t *lead = g_hash_table_lookup(handover->leads, thread);
	if (lead)
		time = *lead;
	else if (!is_new) /* the successor has not seen this hit, however late it is */
		time = 0;
	g_hash_table_remove(handover->leads, thread);
	return time;
}

bool handover_keeps(struct handover *handover, const struct event_source *source,
		    const struct record *record)
{
	bool is_new = source == handover->successor;
	uint64_t time = record->time;

	if (record->kind == RECORD_LOSS)
		time = is_new ? record->lost_until : record->time;
	else if (event_source_site(source, record)->role != SITE_CALL_BEGIN)
		time = time_of_hit(handover, record, comes_first(source, record, is_new), is_new);
	return (time >= handover->cut) == is_new;
}

static gboolean is_straggler(G_GNUC_UNUSED gpointer thread, gpointer lead, gpointer cut)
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

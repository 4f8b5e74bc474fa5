/* Remembers, for each thread and copy of a function, whether its last site was a loop's. */
#include "fs/stream/calls/loops.h"

struct loops *loops_new(const struct plan *plan)
{
	g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);

	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		if (site_guards_loop(site->role))
			g_hash_table_add(copies, GUINT_TO_POINTER(site->copy));
	}
	if (!g_hash_table_size(copies))
		return NULL;

	struct loops *loops = g_new0(struct loops, 1);
	loops->copies = g_steal_pointer(&copies);
	loops->threads = g_hash_table_new(NULL, NULL);
	loops->disarmed_at = UINT64_MAX;
	return loops;
}

void loops_free(struct loops *loops)
{
	g_hash_table_unref(loops->copies);
	g_hash_table_unref(loops->threads);
	g_free(loops);
}

bool loops_take(struct loops *loops, const struct site *site, const struct record *record,
		uint64_t armed_at)
{
	gpointer key = GSIZE_TO_POINTER((size_t)site->copy << 32 | record->tid);
	uint64_t whole_from = MAX(armed_at, loops->lost_until);
	bool is_head = !site_guards_loop(site->role);
	gpointer is_pass = NULL;

	if (site->role == SITE_CALL_END ||
	    !g_hash_table_contains(loops->copies, GUINT_TO_POINTER(site->copy)))
		return false;
	if (record->time < armed_at || record->time >= loops->disarmed_at)
		return true;

	bool is_early = record->time < whole_from + LOOPS_DOUBT_NS;
	bool is_known = g_hash_table_lookup_extended(loops->threads, key, NULL, &is_pass);
	bool is_doubtful = is_head && is_early && !is_known;

	if (record->time >= whole_from && (site->role == SITE_LOOP || is_early))
		g_hash_table_insert(loops->threads, key, GINT_TO_POINTER(site->role == SITE_LOOP));
	else
		g_hash_table_remove(loops->threads, key);
	loops->doubtful += is_doubtful && loops->lost_until > armed_at;
	return !is_head || is_pass || is_doubtful;
}

void loops_lose(struct loops *loops, const struct record *loss)
{
	g_hash_table_remove_all(loops->threads);
	loops->lost_until = MAX(loops->lost_until, loss->lost_until);
}

void loops_suspend(struct loops *loops, uint64_t time)
{
	loops->disarmed_at = MIN(time, loops->disarmed_at);
}

void loops_resume(struct loops *loops)
{
	if (loops->disarmed_at != UINT64_MAX)
		g_hash_table_remove_all(loops->threads);
	loops->disarmed_at = UINT64_MAX;
}

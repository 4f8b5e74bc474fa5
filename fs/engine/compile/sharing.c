/* Finds the sites that one probe can serve, by comparing their places and fetches. */
#include "fs/engine/compile/sharing.h"

#include <fcntl.h>

/* Equal for sites that one record serves. NULL for a site whose stack names its own function. */
static char *record_key(const struct lowered_site *site)
{
	if (site->site->on_return || site->site->is_in_caller || site->place)
		return NULL;

	GString *key = g_string_new(NULL);
	g_string_printf(key, "%" G_GINT64_MODIFIER "x", site->site->file_offset);
	for (unsigned i = 0; i < site->fetches->len; i++) {
		const struct fetch *fetch = lowered_fetch(site, i);

		g_string_append_printf(key, " %s:%d:%d:%d", fetch->expression, fetch->kind,
				       fetch->size, fetch->count);
	}
	return g_string_free(key, FALSE);
}

/* `by_key` has the first site of each key so far. */
static unsigned first_alike(GHashTable *by_key, const struct lowered_plan *plan, unsigned index)
{
	g_autofree char *key = record_key(plan->sites->pdata[index]);
	gpointer first;

	if (key && g_hash_table_lookup_extended(by_key, key, NULL, &first))
		return GPOINTER_TO_UINT(first);
	if (key)
		g_hash_table_insert(by_key, g_steal_pointer(&key), GUINT_TO_POINTER(index));
	return index;
}

struct sharing *sharing_new(struct lowered_plan *plan, const bool *omitted, bool may_share)
{
	struct sharing *sharing = g_new(struct sharing, 1);
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	unsigned count = 0;

	sharing->whole = lowered_plan_ref(plan);
	sharing->in_whole = g_new0(unsigned, plan->sites->len);
	sharing->in_installed = g_new0(unsigned, plan->sites->len);
	sharing->recorded_as = g_new0(unsigned, plan->sites->len);
	for (unsigned i = 0; i < plan->sites->len; i++) {
		bool is_omitted = omitted && omitted[i];
		unsigned first = may_share && !is_omitted ? first_alike(by_key, plan, i) : i;

		sharing->recorded_as[i] = first;
		if (is_omitted) {
			sharing->in_installed[i] = NOT_INSTALLED;
		} else if (first == i) {
			sharing->in_whole[count] = i;
			sharing->in_installed[i] = count++;
		} else {
			sharing->in_installed[i] = sharing->in_installed[first];
		}
	}
	sharing->installed = count == plan->sites->len
				     ? lowered_plan_ref(plan)
				     : lowered_plan_part(plan, sharing->in_whole, count);
	return sharing;
}

void sharing_free(struct sharing *sharing)
{
	lowered_plan_unref(sharing->installed);
	lowered_plan_unref(sharing->whole);
	g_free(sharing->in_whole);
	g_free(sharing->in_installed);
	g_free(sharing->recorded_as);
	g_free(sharing);
}

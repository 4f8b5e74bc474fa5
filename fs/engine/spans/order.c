#include "fs/engine/spans/order.h"

#include <inttypes.h>

/* Equal for sites of one file that are one probe. */
static char *probe_name(const struct site *site)
{
	if (site->event)
		return g_strconcat(site->system, "/", site->event, NULL);
	if (site->symbol && !site->symbol_address)
		return g_strdup_printf("%s+%" PRIx64 " %d", site->symbol, site->symbol_offset,
				       site->on_return);
	return g_strdup_printf("%" PRIx64 " %d",
			       site->file_offset + site->symbol_address + site->symbol_offset,
			       site->on_return);
}

/* The kernel runs the newer of two kprobes or uprobes first, but unwinds kretprobes in reverse. */
static bool older_runs_first(const struct plan *plan, const struct site *site)
{
	return plan->kind == PLAN_TRACEPOINT || (plan->kind == PLAN_KERNEL && site->on_return);
}

static char *name_with_function(const struct site *site)
{
	g_autofree char *probe = probe_name(site);

	return g_strconcat(probe, " ", site->function, NULL);
}

/* A site of the end to which `name` gives the name of one of the start's; or NULL. */
static const struct site *find_shared(const struct plan *plan, char *(*name)(const struct site *))
{
	g_autoptr(GHashTable) starts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned i = 0; i < plan->start->sites->len; i++) {
		const struct site *site = plan->start->sites->pdata[i];

		if (site->role == SITE_HIT)
			g_hash_table_add(starts, name(site));
	}
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];
		g_autofree char *own = name(site);

		if (site->role == SITE_HIT && g_hash_table_contains(starts, own))
			return site;
	}
	return NULL;
}

/* Nothing tells the order of two functions at one instruction, so it is taken to be as asked. */
bool start_is_installed_first(const struct plan *plan, bool is_earlier)
{
	const struct site *site = find_shared(plan, name_with_function);

	if (site)
		return older_runs_first(plan, site) == is_earlier;
	site = find_shared(plan, probe_name);
	return site && older_runs_first(plan, site);
}

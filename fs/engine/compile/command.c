#include "fs/engine/compile/command.h"

#include <inttypes.h>

/*
 * A kretprobe misses the returns of calls beyond this many at once. The kernel allocates them all
 * up front, so a plan's sites share a budget.
 */
#define MOST_ACTIVE 4096U
#define LEAST_ACTIVE 256U
#define ACTIVE_BUDGET 65536U

#define SITES_WORTH_SHARING 2

char *command_fetch_name(const struct plan *plan, const struct site *site, unsigned fetch)
{
	if (plan->kind == PLAN_TRACEPOINT)
		return g_strdup(g_array_index(site->fetches, struct fetch, fetch).expression);
	return g_strdup_printf("f%u", fetch);
}

static bool is_string(const struct fetch *fetch)
{
	return fetch->kind == FETCH_STRING || fetch->kind == FETCH_USER_STRING;
}

size_t command_strings(const struct site *site)
{
	size_t count = 0;

	for (unsigned i = 0; i < site->fetches->len; i++)
		count += is_string(&g_array_index(site->fetches, struct fetch, i));
	return count;
}

bool command_takes_whole_registers(const struct plan *plan, const char *filter)
{
	return plan->sites->len > SITES_WORTH_SHARING && !filter;
}

static void append_type(GString *text, const struct fetch *fetch, bool whole_registers)
{
	if (whole_registers && *fetch->expression == '%' && !is_string(fetch)) {
		g_string_append(text, ":u64");
		return;
	}
	if (is_string(fetch)) {
		g_string_append(text, fetch->kind == FETCH_STRING ? ":string" : ":ustring");
		return;
	}
	g_string_append_printf(text, ":%c%d", fetch->kind == FETCH_SIGNED ? 's' : 'u',
			       fetch->size * 8);
	if (fetch->count)
		g_string_append_printf(text, "[%d]", fetch->count);
}

char *command_signature(const struct plan *plan, const struct site *site, const char *filter,
			bool with_callers)
{
	GString *text = g_string_new(plan->kind == PLAN_TRACEPOINT ? site->place : "");

	g_string_append_printf(text, " %d %d", site->on_return, with_callers && site->caller);
	for (unsigned i = 0; i < site->fetches->len; i++)
		append_type(text, &g_array_index(site->fetches, struct fetch, i),
			    command_takes_whole_registers(plan, filter));
	g_string_append_printf(text, " %s", filter ? filter : "");
	return g_string_free(text, FALSE);
}

char *command_text(const struct plan *plan, const struct kernel_event *event, unsigned index,
		   bool with_callers)
{
	const struct site *site = plan->sites->pdata[index];
	GString *text = g_string_new(site->on_return ? "r" : "p");

	if (plan->kind == PLAN_KERNEL) {
		if (site->on_return)
			g_string_append_printf(
				text, "%u",
				CLAMP(ACTIVE_BUDGET / plan->sites->len, LEAST_ACTIVE, MOST_ACTIVE));
		g_string_append_printf(text, ":%s %s", event->name, site->place);
	} else {
		/* By descriptor: it is the file that was parsed, whatever its name is or holds. */
		g_string_append_printf(text, ":%s /proc/self/fd/%d:0x%" PRIx64, event->name,
				       plan->file, site->file_offset);
		if (site->semaphore_offset && !site->spare_offset)
			g_string_append_printf(text, "(0x%" PRIx64 ")", site->semaphore_offset);
	}
	/* First, as an overlong string takes the room of the strings after it. */
	g_string_append(text, " " COMMAND_COMM "=$comm");
	for (unsigned i = 0; i < site->fetches->len; i++) {
		const struct fetch *fetch = &g_array_index(site->fetches, struct fetch, i);
		g_autofree char *name = command_fetch_name(plan, site, i);

		g_string_append_printf(text, " %s=%s", name, fetch->expression);
		append_type(text, fetch, event->takes_whole_registers);
	}
	if (command_strings(site))
		g_string_append(text, " " COMMAND_TRUNCATION_MARKER "=$comm");
	if (event->site_count > 1)
		g_string_append_printf(text, " " COMMAND_SITE "=\\%u:u32", index);
	if (with_callers && site->caller)
		g_string_append_printf(text, " " COMMAND_CALLER "=%s", site->caller);
	return g_string_free(text, FALSE);
}

/* Spells a lowered site as a line of kprobe_events or uprobe_events. */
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

char *command_fetch_name(const struct plan *plan, const struct lowered_site *site, unsigned fetch)
{
	if (plan->kind == PLAN_TRACEPOINT)
		return g_strdup(lowered_fetch(site, fetch)->expression);
	return g_strdup_printf("f%u", fetch);
}

size_t command_strings(const struct lowered_site *site)
{
	size_t count = 0;

	for (unsigned i = 0; i < site->fetches->len; i++)
		count += fetch_is_string(lowered_fetch(site, i));
	return count;
}

bool command_takes_whole_registers(const struct plan *plan, const char *filter)
{
	return plan->sites->len > SITES_WORTH_SHARING && !filter;
}

static void append_type(GString *text, const struct fetch *fetch, bool whole_registers)
{
	if (whole_registers && *fetch->expression == '%' && !fetch_is_string(fetch)) {
		g_string_append(text, ":u64");
		return;
	}
	if (fetch_is_string(fetch)) {
		g_string_append(text, fetch->kind == FETCH_STRING ? ":string" : ":ustring");
		return;
	}
	g_string_append_printf(text, ":%c%d", fetch->kind == FETCH_SIGNED ? 's' : 'u',
			       fetch->size * 8);
	if (fetch->count)
		g_string_append_printf(text, "[%d]", fetch->count);
}

char *command_signature(const struct plan *plan, const struct lowered_site *site,
			const char *filter, bool with_callers)
{
	GString *text = g_string_new(plan->kind == PLAN_TRACEPOINT ? site->place : "");

	g_string_append_printf(text, " %d %d", site->site->on_return,
			       with_callers && site->caller.expression);
	for (unsigned i = 0; i < site->fetches->len; i++)
		append_type(text, lowered_fetch(site, i),
			    command_takes_whole_registers(plan, filter));
	g_string_append_printf(text, " %s", filter ? filter : "");
	return g_string_free(text, FALSE);
}

/* The command up to its fetches. */
static GString *command_head(const struct plan *plan, const struct lowered_site *lowered,
			     const char *event)
{
	const struct site *site = lowered->site;
	GString *text = g_string_new(site->on_return ? "r" : "p");

	if (plan->kind == PLAN_KERNEL) {
		if (site->on_return)
			g_string_append_printf(
				text, "%u",
				CLAMP(ACTIVE_BUDGET / plan->sites->len, LEAST_ACTIVE, MOST_ACTIVE));
		g_string_append_printf(text, ":%s %s", event, lowered->place);
		return text;
	}
	/* By descriptor: it is the file that was parsed, whatever its name is or holds. */
	g_string_append_printf(text, ":%s /proc/self/fd/%d:0x%" PRIx64, event, plan->file,
			       site->file_offset);
	if (site->semaphore_offset && !site->spare_offset)
		g_string_append_printf(text, "(0x%" PRIx64 ")", site->semaphore_offset);
	return text;
}

static void append_fetch(GString *text, const char *name, const struct fetch *fetch,
			 bool whole_registers)
{
	g_string_append_printf(text, " %s=%s", name, fetch->expression);
	append_type(text, fetch, whole_registers);
}

char *command_text(const struct lowered_plan *lowered, const struct kernel_event *event,
		   unsigned index, bool with_callers)
{
	const struct lowered_site *site = lowered->sites->pdata[index];
	GString *text = command_head(lowered->plan, site, event->name);

	/* First, as an overlong string takes the room of the strings after it. */
	g_string_append(text, " " COMMAND_COMM "=$comm");
	for (unsigned i = 0; i < site->fetches->len; i++) {
		g_autofree char *name = command_fetch_name(lowered->plan, site, i);

		append_fetch(text, name, lowered_fetch(site, i), event->takes_whole_registers);
	}
	if (command_strings(site))
		g_string_append(text, " " COMMAND_TRUNCATION_MARKER "=$comm");
	if (event->site_count > 1)
		g_string_append_printf(text, " " COMMAND_SITE "=\\%u:u32", index);
	if (with_callers && site->caller.expression)
		append_fetch(text, COMMAND_CALLER, &site->caller, false);
	return g_string_free(text, FALSE);
}

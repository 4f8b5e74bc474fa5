#include "fs/engine/attach/kernel_event.h"

#include "fs/engine/compile/value/compilation.h"

struct kernel_probe *kernel_probe_new(const struct site *place)
{
	struct kernel_probe *probe = g_new(struct kernel_probe, 1);

	*probe = (struct kernel_probe){
		.sites = g_array_new(FALSE, FALSE, sizeof(unsigned)),
		.place = place,
		.last = UINT64_MAX,
	};
	return probe;
}

void kernel_probe_free(struct kernel_probe *probe)
{
	g_array_unref(probe->sites);
	g_free(probe->command);
	g_free(probe);
}

struct kernel_event *kernel_event_new(enum kernel_event_kind kind)
{
	struct kernel_event *event = g_new(struct kernel_event, 1);

	*event = (struct kernel_event){
		.kind = kind,
		.defined = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_probe_free),
		.probes = g_ptr_array_new(),
		.program = -1,
	};
	return event;
}

void kernel_event_free(struct kernel_event *event)
{
	owned_close(&event->program);
	g_ptr_array_unref(event->probes);
	g_ptr_array_unref(event->defined);
	g_free(event->name);
	g_free(event);
}

char *site_symbol(const struct site *site)
{
	return site->module ? g_strconcat(site->module, ":", site->symbol, NULL)
			    : g_strdup(site->symbol);
}

bool probe_needs_address(const struct plan *plan, const struct kernel_probe *probe)
{
	for (unsigned i = 0; plan->kind == PLAN_PROGRAM && i < probe->sites->len; i++)
		if (site_needs_address(
			    plan, plan->sites->pdata[g_array_index(probe->sites, unsigned, i)]))
			return true;
	return false;
}

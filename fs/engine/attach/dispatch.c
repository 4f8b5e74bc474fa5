#include "fs/engine/attach/dispatch.h"

#include "fs/engine/attach/load_bias.h"

void emit_dispatch(struct code *code, const struct dynamic_events *dynamic_events,
		   const struct kernel_event *event, const struct label *labels,
		   struct label unknown)
{
	const struct plan *plan = dynamic_events->plan;
	const struct kernel_probe *first = event->probes->pdata[0];
	bool is_shared = event->defined->len > 1;
	bool needs_address = false;

	for (unsigned i = 0; i < event->probes->len; i++)
		needs_address |= probe_needs_address(plan, event->probes->pdata[i]);

	if (probe_needs_companion(dynamic_events->engine, plan, first))
		emit_noted_address(code, plan, dynamic_events->biases, first->place);
	else if (is_shared || needs_address)
		emit_hit_address(code, plan, event);
	if (needs_address)
		EMIT_SET(code, address, R0);

	if (is_shared)
		emit_find_probe(code, plan, event->probes, labels, unknown);
	else
		emit_jump(code, labels[0]);
}

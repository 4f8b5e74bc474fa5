#include "fs/engine/misses/misses.h"

#include "fs/engine/misses/kprobe_misses.h"
#include "fs/engine/misses/tracepoint_misses.h"

struct misses {
	const struct gate *gate;

	/* A plan on a program has neither, and a timer counts its own. */
	struct kprobe_misses *kprobes;
	struct tracepoint_misses *tracepoints;

	bool is_armed;
	uint64_t earlier; /* before it was last armed */
	uint64_t count;
};

struct misses *misses_new(const struct dynamic_events *dynamic_events, const struct gate *gate,
			  const struct spans *spans, bool walks_user_stack, GError **error)
{
	owned(misses) misses = g_new0(struct misses, 1);
	enum plan_kind kind = dynamic_events->plan->kind;

	misses->gate = gate;
	if (kind == PLAN_KERNEL)
		misses->kprobes = kprobe_misses_new(dynamic_events, walks_user_stack, error);
	else if (kind == PLAN_TRACEPOINT)
		misses->tracepoints = tracepoint_misses_new(dynamic_events, gate, spans, error);
	if (kind != PLAN_PROGRAM && kind != PLAN_TIMER && !misses->kprobes && !misses->tracepoints)
		return NULL;
	return g_steal_pointer(&misses);
}

void misses_free(struct misses *misses)
{
	g_clear_pointer(&misses->kprobes, kprobe_misses_free);
	g_clear_pointer(&misses->tracepoints, tracepoint_misses_free);
	g_free(misses);
}

void emit_counted_gate(struct code *code, const struct misses *misses,
		       const struct kernel_event *event, struct label outside)
{
	if (misses->tracepoints) {
		emit_tracepoint_run(code, misses->tracepoints, event, outside);
		return;
	}
	if (misses->kprobes)
		emit_kprobe_run(code, misses->kprobes, event);
	emit_gate(code, misses->gate, event->name, outside);
	if (event->kind == EVENT_RETURNS)
		emit_return_gate(code, misses->gate, event->id, outside);
}

bool misses_arm(struct misses *misses, bool on, GError **error)
{
	if (on == misses->is_armed)
		return true;
	misses->earlier = misses_count(misses);
	if (on && misses->kprobes)
		kprobe_misses_start(misses->kprobes);
	if (on && misses->tracepoints && !tracepoint_misses_start(misses->tracepoints, error))
		return false;
	if (!on && misses->tracepoints)
		tracepoint_misses_stop(misses->tracepoints);
	misses->is_armed = on;
	return true;
}

uint64_t misses_count(struct misses *misses)
{
	uint64_t since = 0;

	if (misses->is_armed && misses->kprobes)
		since = kprobe_misses_count(misses->kprobes);
	else if (misses->is_armed && misses->tracepoints)
		since = tracepoint_misses_count(misses->tracepoints);
	misses->count = MAX(misses->count, misses->earlier + since);
	return misses->count;
}

bool misses_are_noticed(const struct misses *misses)
{
	return misses->tracepoints && tracepoint_misses_are_noticed(misses->tracepoints);
}

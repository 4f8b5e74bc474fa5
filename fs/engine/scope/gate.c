#include "fs/engine/scope/gate.h"

#include "fs/engine/scope/cgroups.h"
#include "fs/engine/scope/held_events.h"
#include "fs/engine/scope/members.h"
#include "fs/engine/scope/own.h"
#include "fs/system/overlay.h"

struct gate {
	const struct engine *engine;
	enum plan_kind kind;

	/* A scope has at most one of these. */
	struct subtree *subtree;
	struct members *members;      /* a process, for a probe on the kernel */
	pid_t pid;		      /* a process, for uretprobes; else 0 */
	struct event_list event_list; /* goes with `pid` */
};

static bool has_return_probes(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->sites->len; i++)
		if (((const struct site *)plan->sites->pdata[i])->on_return)
			return true;
	return false;
}

/* On a program the links confine the breakpoints. What those would refuse is refused at once. */
static bool follow_process(struct gate *gate, const struct plan *plan, const struct scope *scope,
			   GError **error)
{
	if (!scope_check_alive(scope, error))
		return false;
	if (plan->kind != PLAN_PROGRAM) {
		gate->members = members_acquire(gate->engine, scope, error);
		return gate->members;
	}
	if (!overlay_check_scope(scope, plan->file, error))
		return false;
	gate->pid = has_return_probes(plan) ? scope->pid : 0;
	return !gate->pid || event_list_find(&gate->event_list, error);
}

static bool follow_cgroup(struct gate *gate, const struct scope *scope, GError **error)
{
	bool is_sleepable =
		gate->kind == PLAN_PROGRAM && gate->engine->features.has_sleepable_uprobes;

	if (scope_has_ended(scope))
		return refuse(error, ENOENT,
			      "%s has been removed; write another scope, or a blank line for all",
			      scope->text);
	gate->subtree = subtree_new(scope->handle, is_sleepable, error);
	return gate->subtree;
}

struct gate *gate_new(struct engine *engine, const struct plan *plan, const struct scope *scope,
		      GError **error)
{
	owned(gate) gate = g_new(struct gate, 1);

	*gate = (struct gate){.engine = engine, .kind = plan->kind};
	if (!own_prepare(engine->own, plan->kind, error))
		return NULL;
	if (scope && (scope->pid ? !follow_process(gate, plan, scope, error)
				 : !follow_cgroup(gate, scope, error)))
		return NULL;
	return g_steal_pointer(&gate);
}

void gate_free(struct gate *gate)
{
	g_clear_pointer(&gate->members, members_release);
	g_clear_pointer(&gate->subtree, subtree_free);
	g_free(gate);
}

void emit_gate(struct code *code, const struct gate *gate, const char *event, struct label outside)
{
	if (gate->members || gate->subtree)
		code_comment(code, "leave out what is not in scope");
	if (gate->members)
		emit_unless_member(code, gate->members, outside);
	if (gate->subtree)
		emit_unless_in_subtree(code, gate->subtree, outside);
	emit_if_own(code, gate->engine->own, gate->kind, event, outside);
}

void emit_return_gate(struct code *code, const struct gate *gate, unsigned event_id,
		      struct label outside)
{
	if (!gate->event_list.context)
		return;
	code_comment(code, "leave out the returns that another probe has hooked out of scope");
	emit_unless_event_held(code, gate->engine, &gate->event_list, event_id, gate->pid, outside);
}

const char *gate_fault(const struct gate *gate)
{
	return gate->members ? members_fault(gate->members) : NULL;
}

const char *gate_blind_spot(const struct gate *gate)
{
	if (gate->pid && !gate->event_list.context)
		return "this kernel's lists of perf events were not found, so a return out of "
		       "scope is recorded if another probe watches it too; please report its "
		       "version";
	return own_blind_spot(gate->engine->own, gate->kind);
}

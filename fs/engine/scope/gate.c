#include "fs/engine/scope/gate.h"

#include "fs/engine/scope/cgroups.h"
#include "fs/engine/scope/members.h"
#include "fs/engine/scope/own.h"
#include "fs/system/overlay.h"

struct gate {
	const struct own *own;
	enum plan_kind kind;
	struct members *members; /* at most one of these two is not NULL */
	struct subtree *subtree;
};

static bool follow_process(struct gate *gate, const struct engine *engine, const struct plan *plan,
			   const struct scope *scope, GError **error)
{
	if (plan->kind == PLAN_PROGRAM)
		return scope_check_alive(scope, error) &&
		       overlay_check_scope(scope, plan->file, error);
	gate->members = members_new(engine, scope, error);
	return gate->members;
}

static bool follow_cgroup(struct gate *gate, const struct engine *engine, const struct scope *scope,
			  GError **error)
{
	bool is_sleepable = gate->kind == PLAN_PROGRAM && engine->features.has_sleepable_uprobes;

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

	*gate = (struct gate){.own = engine->own, .kind = plan->kind};
	if (!own_prepare(engine->own, plan->kind, error))
		return NULL;
	if (scope && (scope->pid ? !follow_process(gate, engine, plan, scope, error)
				 : !follow_cgroup(gate, engine, scope, error)))
		return NULL;
	return g_steal_pointer(&gate);
}

void gate_free(struct gate *gate)
{
	g_clear_pointer(&gate->members, members_free);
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
	emit_if_own(code, gate->own, gate->kind, event, outside);
}

const char *gate_fault(const struct gate *gate)
{
	return gate->members ? members_fault(gate->members) : NULL;
}

const char *gate_blind_spot(const struct gate *gate)
{
	return own_blind_spot(gate->own, gate->kind);
}

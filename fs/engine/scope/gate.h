/* Whose hits a program takes: those in the probe's scope, but for what probefs does itself. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/common/state.h"
#include "fs/system/scope.h"
#include "resolver/plan/plan.h"

/* Borrows all. `scope` may be NULL. Follows it from now on, armed or not. Waits. */
struct gate *gate_new(struct engine *engine, const struct plan *plan, const struct scope *scope,
		      GError **error);
void gate_free(struct gate *gate);
DEFINE_OWNED(gate, gate_free)

/*
 * Jumps to `outside` for a hit of the event, "GROUP/EVENT", that is not the probe's. Needs neither
 * CONTEXT nor scratch.
 */
void emit_gate(struct code *code, const struct gate *gate, const char *event, struct label outside);

/* For an event of return probes, after that. */
void emit_return_gate(struct code *code, const struct gate *gate, unsigned event_id,
		      struct label outside);

/* Why it may not follow all of its scope, or NULL. */
const char *gate_fault(const struct gate *gate);

/* Which hits it can judge wrongly, as a literal; or NULL. */
const char *gate_blind_spot(const struct gate *gate);

/*
 * The memory in which programs build their records (struct scratch). Each CPU has one. But a
 * uprobe's program can be preempted from Linux 6.0, or wait for a page, and from 7.2 the program of
 * a system call's tracepoint can be preempted too. So a program claims its CPU's scratch, and takes
 * a spare if that is in use.
 */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/common/state.h"
#include "resolver/plan/plan.h"

/*
 * The mount's pool for such plans, which is made on first use. Uprobes have one to themselves, so
 * that threads which wait for pages cost the probes on the kernel nothing. A pool of wide ones goes
 * when its last user leaves it.
 */
const struct scratch_pool *scratch_pool_for(struct engine *engine, enum plan_kind kind,
					    bool is_wide, GError **error);
void scratch_pool_leave(struct engine *engine, enum plan_kind kind, bool is_wide);
void scratch_pool_free(struct scratch_pool *pool);
DEFINE_OWNED(scratch_pool, scratch_pool_free)

/* Sets SCRATCH and its `header.cpu`, or jumps to `none`. Keeps R8. */
void emit_claim_scratch(struct code *code, const struct scratch_pool *pool, struct label none);
void emit_release_scratch(struct code *code, const struct scratch_pool *pool);

/*
 * A tracepoint names another thread only by its id. A thread's last switch starts a span that never
 * ends, and the next thread to get the id must not end it. So a program counts each id's uses.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "resolver/plan/plan.h"

/* Whether the spans of this plan need that, and can have it. */
bool id_reuse_suits(const struct plan *plan);

/* Counts from now on. Waits. */
struct id_reuse *id_reuse_new(GError **error);
void id_reuse_free(struct id_reuse *reuse);
DEFINE_OWNED(id_reuse, id_reuse_free)

/* How many new threads the kernel has kept from it. */
uint64_t id_reuse_missed(const struct id_reuse *reuse);

/* R0 = the count of the host's id in `id`, which wraps around, and R1 = its address. */
void emit_id_uses(struct code *code, const struct id_reuse *reuse, enum bpf_register id);

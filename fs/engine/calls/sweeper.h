/*
 * A mount's tables of open calls, and the thread that sweeps one when programs report that it is
 * filling up. It sleeps otherwise.
 */
#pragma once

#include "fs/engine/common/state.h"
#include "resolver/plan/plan.h"

/* The first starts the thread, and the second waits for its end. */
struct sweeper *sweeper_new(const struct engine *engine, GError **error);
void sweeper_free(struct sweeper *sweeper);

/* Programs and the kernel have one each, since a kprobe can fire under a table's spinlock. */
struct call_table *sweeper_table(struct sweeper *sweeper, enum plan_kind kind);

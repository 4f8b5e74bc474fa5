/* Keeps a `struct tasks` in step with a capture's records, from perf's side-band reports. */
#pragma once

#include "fs/engine/common/state.h"
#include "fs/stack/watched_stacks.h"
#include "fs/system/scope.h"

/* Borrows the engine and the resolver. `scope` may be NULL. The rest is for tasks_new. */
struct task_feed *task_feed_new(struct engine *engine, const struct scope *scope,
				struct resolver *resolver, bool keeps_past, GError **error);
void task_feed_free(struct task_feed *feed);

/*
 * Brings the tasks to a time by record_clock, and holds them there until they are let go. Sets
 * `is_known` to false if they are long past it.
 */
struct tasks *task_feed_hold(struct task_feed *feed, uint64_t time, bool *is_known);
void task_feed_let_go(struct task_feed *feed);

/* The stacks that it checks at each change. They may be used while the tasks are held. */
struct watched_stacks *task_feed_watched(const struct task_feed *feed);

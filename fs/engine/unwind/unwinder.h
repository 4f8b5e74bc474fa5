/*
 * A mount's unwinder, which exists while any probe takes user stacks. Its thread finishes the walks
 * that programs could not, as shared.h describes.
 */
#pragma once

#include "fs/engine/task/user_layout.h"
#include "fs/engine/unwind/copies.h"
#include "fs/engine/unwind/rule_cache.h"
#include "fs/system/scope.h"
#include "resolver/resolver.h"

struct unwinder {
	struct engine *engine;
	struct resolver *resolver;
	const struct user_layout *layout;
	struct rule_cache *cache;
	struct stack_copies *copies;
	struct task_feed *feed; /* its own, since it runs ahead of the records */
	GThread *thread;
	unsigned users;
};

/* Both wait. `scope` may be NULL. */
struct unwinder *unwinder_join(struct engine *engine, const struct scope *scope,
			       struct resolver *resolver, GError **error);
void unwinder_leave(struct unwinder *unwinder);

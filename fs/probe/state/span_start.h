/* The point that `since` names. It never changes once a probe has it. The count is atomic. */
#pragma once

#include "fs/probe/state/point_finder.h"
#include "fs/probe/state/target_watch.h"

struct span_start {
	struct found_point found;
	struct target *target;
	struct lease *lease; /* on its file, or NULL if it has none */
	struct target_watch *watch;
	bool is_earlier; /* in one function, its point would come before the probe's own */
};

struct span_start *span_start_new(void);
struct span_start *span_start_ref(struct span_start *start);
void span_start_unref(struct span_start *start);
DEFINE_OWNED(span_start, span_start_unref)

/* Whose starts count, given the probe's scope. */
struct scope *span_start_scope(const struct span_start *start, struct scope *scope);

/* Marks a constant reason for being stale as the start's. The result lasts for good. Takes NULL. */
const char *span_start_reason(const char *reason);

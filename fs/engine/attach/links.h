/* Puts the breakpoints of dynamic events in place, with their programs, by opening perf events. */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/system/scope.h"

/*
 * Both wait. Each event must have its `program`. Borrows both; `scope` may be NULL. A timer has no
 * breakpoints, and its links are empty.
 */
struct links *links_open(const struct dynamic_events *dynamic_events, const struct scope *scope,
			 GError **error);
void links_close(struct links *links);
DEFINE_OWNED(links, links_close)

/* Why not all hits reach the programs; and which can fail to without a sign. Or NULL. */
const char *links_fault(const struct links *links);
const char *links_blind_spot(const struct links *links);

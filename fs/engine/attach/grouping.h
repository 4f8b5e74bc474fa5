/*
 * Much of the kernel's cost of adding and removing probes goes by events, so many probes share one.
 * But the kernel switches an event's probes all in one go, a program has only so much room, and it
 * has nothing but an address to tell its probes apart by.
 */
#pragma once

#include "fs/engine/attach/kernel_event.h"

/* The rest of a program is for what comes before the dispatch, and after the sites. */
#define ROOM_FOR_PROBES (CODE_MOST_INSTRUCTIONS - 1500)

/*
 * Returns struct kernel_event, by kind, with only `defined` filled in. The parameters are as for
 * `dynamic_events_new`. Waits.
 */
GPtrArray *group_sites(struct engine *engine, const struct plan *plan, const bool *omitted,
		       const unsigned *lengths, GError **error);

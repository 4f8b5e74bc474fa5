/* The pump is the thread that moves records from the kernel to whoever wants them. */
#pragma once

#include "fs/probe/threads/chores.h"
#include "fs/probe/threads/overhead_guard.h"

/* Borrows all three. */
struct pump *pump_new(struct probe_set *set, struct chores *chores, struct overhead_guard *guard,
		      GError **error);
void pump_free(struct pump *pump);

GThread *pump_start(struct pump *pump);

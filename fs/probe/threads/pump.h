/* The pump is the thread that moves records from the kernel to whoever wants them. */
#pragma once

#include "fs/probe/threads/chores.h"

/* Borrows both. */
struct pump *pump_new(struct probe_set *set, struct chores *chores, GError **error);
void pump_free(struct pump *pump);

GThread *pump_start(struct pump *pump);

/* Notices when what a plan was made for has changed: its file, or its modules. */
#pragma once

#include "fs/system/lease.h"
#include "resolver/plan/plan.h"

struct target_watch;

/* `lease` is on the plan's file, or NULL if it has none. The count is atomic. */
struct target_watch *target_watch_new(const struct plan *plan, struct lease *lease);
struct target_watch *target_watch_ref(struct target_watch *watch);
void target_watch_unref(struct target_watch *watch);
DEFINE_OWNED(target_watch, target_watch_unref)

/*
 * Why the plan is out of date, or NULL. `file` is what its path leads to now, or -1 for nothing.
 * `is_as_mapped` says that the probe is for a running process, which keeps the file that it has.
 */
const char *target_watch_check(const struct target_watch *watch, int file, bool is_as_mapped);

/* The same for a file whose path has gone with its process's folder in pid/. */
const char *target_watch_check_without_path(const struct target_watch *watch, bool is_as_mapped);

/*
 * The watcher takes a probe's breakpoints out when its file is about to be written, and leaves the
 * rest of the removal to the janitor. The kernel does not wait long, so its thread takes neither
 * the tree's lock nor a probe's, does without the supervisor, and has all other work held back.
 *
 * Of a file without a lease it hears through inotify. That misses writes through a mapping or from
 * another machine, so a second thread, which may wait on a filesystem, polls such files.
 */
#pragma once

#include "fs/system/lease.h"
#include "fs/tree/tree.h"

/* SIGIO must be blocked in every thread. */
struct watcher *watcher_new(struct tree *tree, GError **error);
void watcher_free(struct watcher *watcher);

/* The two threads. They must outlast every lease. */
void watcher_run(struct watcher *watcher);
void watcher_poll_files(struct watcher *watcher);
void watcher_stop(struct watcher *watcher);

/* Takes over the descriptor, and has no doubtful parse of the file used again. The lease is valid
 * until it is dropped, when nothing may be armed. */
struct lease *watcher_take_lease(struct watcher *watcher, int file);
void watcher_drop_lease(struct watcher *watcher, struct lease *lease);

/* Whether it is broken, by a look of its own. Waits on the file's filesystem. */
bool watcher_finds_broken(struct watcher *watcher, struct lease *lease);

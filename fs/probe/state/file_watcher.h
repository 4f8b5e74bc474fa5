/*
 * A file that is rewritten in place keeps its uprobes, which would wreck the new program. The file
 * watcher takes a probe's breakpoints out when its lease says that a writer has come, and leaves
 * the rest to the chores thread. The kernel does not hold the writer for long, so the watcher takes
 * no probe's lock, does without the supervisor, and has all other work on the kernel held back.
 *
 * Of a file without a lease it hears through inotify. That misses writes through a mapping or from
 * another machine, so a second thread, which may wait on a filesystem, polls such files.
 */
#pragma once

#include "fs/probe/state/internal.h"

/* SIGIO must be blocked in every thread. */
struct file_watcher *file_watcher_new(struct probe_set *set, GError **error);
void file_watcher_free(struct file_watcher *watcher);

/* The two threads. They must outlast every lease. */
GThread *file_watcher_start(struct file_watcher *watcher);
GThread *file_watcher_start_polling(struct file_watcher *watcher);

/* An eventfd that becomes readable when a probe's breakpoints have been taken out. */
int file_watcher_yields(const struct file_watcher *watcher);

/* Makes that readable again. */
void file_watcher_repeat_yield(const struct file_watcher *watcher);

/*
 * Takes over the descriptor, and has no doubtful parse of the file used again. The lease is valid
 * until it is dropped, when nothing may be armed.
 */
struct lease *file_watcher_take_lease(struct file_watcher *watcher, int file);
void file_watcher_drop_lease(struct file_watcher *watcher, struct lease *lease);

/* Whether it is broken, by a look of its own. Waits on the file's filesystem. */
bool file_watcher_finds_broken(struct file_watcher *watcher, struct lease *lease);

#include "fs/probe/state/file_watcher.h"

#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>

#define POLL_INTERVAL_MS 500
#define PAUSE_BETWEEN_TRIES_MS 2

struct lease_watch {
	struct lease *lease;
	int descriptor; /* inotify's, which is the same for all watches of a file; or -1 */
	bool has_yielded;
};

struct file_watcher {
	struct probe_set *set;
	int bell;
	int poll_bell;
	int yields;
	int signals;
	int inotify; /* or -1 */

	GMutex lock; /* guards the watches, and is never held while waiting */
	GArray *watches;
};

void file_watcher_free(struct file_watcher *watcher)
{
	owned_close(&watcher->bell);
	owned_close(&watcher->poll_bell);
	owned_close(&watcher->yields);
	owned_close(&watcher->signals);
	owned_close(&watcher->inotify);
	g_mutex_clear(&watcher->lock);
	g_array_unref(watcher->watches);
	g_free(watcher);
}

struct file_watcher *file_watcher_new(struct probe_set *set, GError **error)
{
	struct file_watcher *watcher = g_new0(struct file_watcher, 1);
	sigset_t leases;

	sigemptyset(&leases);
	sigaddset(&leases, SIGIO);
	watcher->set = set;
	watcher->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	watcher->bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	watcher->poll_bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	watcher->yields = eventfd(0, EFD_CLOEXEC);
	watcher->signals = signalfd(-1, &leases, SFD_NONBLOCK | SFD_CLOEXEC);
	g_mutex_init(&watcher->lock);
	watcher->watches = g_array_new(FALSE, FALSE, sizeof(struct lease_watch));
	if (watcher->bell >= 0 && watcher->poll_bell >= 0 && watcher->yields >= 0 &&
	    watcher->signals >= 0)
		return watcher;
	refuse_from_kernel(error, errno, "wait for the writers of probed files");
	file_watcher_free(watcher);
	return NULL;
}

int file_watcher_yields(const struct file_watcher *watcher)
{
	return watcher->yields;
}

void file_watcher_repeat_yield(const struct file_watcher *watcher)
{
	eventfd_write(watcher->yields, 1);
}

static struct lease_watch *watch_at(const struct file_watcher *watcher, unsigned index)
{
	return &g_array_index(watcher->watches, struct lease_watch, index);
}

struct lease *file_watcher_take_lease(struct file_watcher *watcher, int file)
{
	struct lease_watch watch = {.lease = lease_new(file), .descriptor = -1};
	bool is_refused = watch.lease->refusal;
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);

	resolver_forget_unsettled(watcher->set->resolver, file);
	if (is_refused)
		watch.descriptor = inotify_add_watch(watcher->inotify, path, IN_MODIFY);

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher->lock);
	g_array_append_val(watcher->watches, watch);
	/* A writer's signal may have come already. */
	eventfd_write(is_refused ? watcher->poll_bell : watcher->bell, 1);
	return watch.lease;
}

static void remove_watch(struct file_watcher *watcher, const struct lease *lease)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher->lock);
	unsigned index = 0;

	while (watch_at(watcher, index)->lease != lease)
		index++;

	int descriptor = watch_at(watcher, index)->descriptor;
	g_array_remove_index(watcher->watches, index);
	for (unsigned i = 0; i < watcher->watches->len; i++)
		if (watch_at(watcher, i)->descriptor == descriptor)
			return;
	if (descriptor >= 0)
		inotify_rm_watch(watcher->inotify, descriptor);
}

void file_watcher_drop_lease(struct file_watcher *watcher, struct lease *lease)
{
	remove_watch(watcher, lease);
	lease_end(lease);
	lease_unref(lease);
}

bool file_watcher_finds_broken(struct file_watcher *watcher, struct lease *lease)
{
	lease_look_for_change(lease);
	lease_look_for_writer(lease);
	if (!lease_is_broken(lease))
		return false;
	eventfd_write(watcher->bell, 1);
	return true;
}

/* Needs the lock. An event about a file has no name after it. */
static void find_breaches(struct file_watcher *watcher)
{
	for (struct inotify_event event; read(watcher->inotify, &event, sizeof(event)) > 0;)
		for (unsigned i = 0; i < watcher->watches->len; i++)
			if (event.mask & IN_MODIFY && watch_at(watcher, i)->descriptor == event.wd)
				lease_note_change(watch_at(watcher, i)->lease);
	for (unsigned i = 0; i < watcher->watches->len; i++)
		lease_look_for_writer(watch_at(watcher, i)->lease);
}

static int compare_backlog(gconstpointer first, gconstpointer second, gpointer counts)
{
	const struct lease *a = (*(struct lease_watch *const *)first)->lease;
	const struct lease *b = (*(struct lease_watch *const *)second)->lease;

	return GPOINTER_TO_INT(g_hash_table_lookup(counts, GSIZE_TO_POINTER(a->identity.st_ino))) -
	       GPOINTER_TO_INT(g_hash_table_lookup(counts, GSIZE_TO_POINTER(b->identity.st_ino)));
}

/* Needs the lock. A file with few probes comes first, so that one with many delays no other. */
static GPtrArray *list_due(const struct file_watcher *watcher)
{
	GPtrArray *due = g_ptr_array_new();
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);

	for (unsigned i = 0; i < watcher->watches->len; i++) {
		struct lease_watch *watch = watch_at(watcher, i);
		void *inode = GSIZE_TO_POINTER(watch->lease->identity.st_ino);
		int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, inode));

		if (watch->has_yielded || !lease_is_broken(watch->lease))
			continue;
		g_ptr_array_add(due, watch);
		g_hash_table_insert(counts, inode, GINT_TO_POINTER(count + 1));
	}
	g_ptr_array_sort_with_data(due, compare_backlog, counts);
	return due;
}

/* The next to yield, locked, or NULL. One that is being armed just now is left for later. */
static struct lease *take_due(struct file_watcher *watcher, bool *is_any_due)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher->lock);

	find_breaches(watcher);

	g_autoptr(GPtrArray) due = list_due(watcher);
	*is_any_due = due->len;
	for (unsigned i = 0; i < due->len; i++) {
		struct lease_watch *watch = due->pdata[i];

		watch->has_yielded = lease_try_lock(watch->lease);
		if (watch->has_yielded)
			return watch->lease;
	}
	return NULL;
}

static void drain(int descriptor)
{
	for (struct signalfd_siginfo any; read(descriptor, &any, sizeof(any)) > 0;)
		continue;
}

static gpointer watch_leases(gpointer data)
{
	struct file_watcher *watcher = data;
	struct pollfd waits[] = {{watcher->set->stop, POLLIN, 0},
				 {watcher->bell, POLLIN, 0},
				 {watcher->signals, POLLIN, 0},
				 {watcher->inotify, POLLIN, 0}};

	while (!waits[0].revents) {
		bool is_any_due;
		struct lease *lease = take_due(watcher, &is_any_due);

		engine_hold_back(watcher->set->engine, is_any_due);
		if (lease) {
			lease_yield(lease);
			eventfd_write(watcher->yields, 1);
			continue;
		}
		poll(waits, G_N_ELEMENTS(waits), is_any_due ? PAUSE_BETWEEN_TRIES_MS : -1);
		drain(watcher->bell);
		drain(watcher->signals);
	}
	engine_hold_back(watcher->set->engine, false);
	return NULL;
}

GThread *file_watcher_start(struct file_watcher *watcher)
{
	return g_thread_new(DAEMON_COMM, watch_leases, watcher);
}

/* References to the leases that were refused and are not broken. */
static GPtrArray *list_refused(struct file_watcher *watcher)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher->lock);
	GPtrArray *refused = g_ptr_array_new_with_free_func((GDestroyNotify)lease_unref);

	for (unsigned i = 0; i < watcher->watches->len; i++) {
		struct lease *lease = watch_at(watcher, i)->lease;

		if (lease->refusal && !lease_is_broken(lease))
			g_ptr_array_add(refused, lease_ref(lease));
	}
	return refused;
}

/* Returns whether there were any. */
static bool poll_refused(struct file_watcher *watcher)
{
	g_autoptr(GPtrArray) refused = list_refused(watcher);

	for (unsigned i = 0; i < refused->len; i++)
		file_watcher_finds_broken(watcher, refused->pdata[i]);
	return refused->len;
}

static gpointer poll_files(gpointer data)
{
	struct file_watcher *watcher = data;
	struct pollfd waits[] = {{watcher->set->stop, POLLIN, 0}, {watcher->poll_bell, POLLIN, 0}};

	while (!waits[0].revents) {
		poll(waits, G_N_ELEMENTS(waits), poll_refused(watcher) ? POLL_INTERVAL_MS : -1);
		drain(watcher->poll_bell);
	}
	return NULL;
}

GThread *file_watcher_start_polling(struct file_watcher *watcher)
{
	return g_thread_new(DAEMON_COMM, poll_files, watcher);
}

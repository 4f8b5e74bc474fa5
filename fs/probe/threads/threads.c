#include "fs/probe/threads/threads.h"

#include "fs/probe/state/file_watcher.h"
#include "fs/probe/threads/overhead_guard.h"
#include "fs/probe/threads/pump.h"

#include <sys/eventfd.h>

struct probe_threads {
	struct probe_set *set;
	struct chores *chores;
	struct pump *pump;
	GPtrArray *running; /* GThread */
};

struct probe_threads *probe_threads_new(struct probe_set *set, GError **error)
{
	owned(probe_threads) threads = g_new0(struct probe_threads, 1);

	threads->set = set;
	threads->running = g_ptr_array_new();
	threads->chores = chores_new(set, error);
	threads->pump = threads->chores ? pump_new(set, threads->chores, error) : NULL;
	return threads->pump ? g_steal_pointer(&threads) : NULL;
}

void probe_threads_free(struct probe_threads *threads)
{
	g_clear_pointer(&threads->pump, pump_free);
	g_clear_pointer(&threads->chores, chores_free);
	g_ptr_array_unref(threads->running);
	g_free(threads);
}

void probe_threads_start(struct probe_threads *threads)
{
	g_ptr_array_add(threads->running, pump_start(threads->pump));
	g_ptr_array_add(threads->running, chores_start(threads->chores));
	g_ptr_array_add(threads->running, overhead_guard_start(threads->set));
	g_ptr_array_add(threads->running, file_watcher_start(threads->set->watcher));
	g_ptr_array_add(threads->running, file_watcher_start_polling(threads->set->watcher));
}

void probe_threads_stop(struct probe_threads *threads)
{
	eventfd_write(threads->set->stop, 1);
	for (unsigned i = 0; i < threads->running->len; i++)
		g_thread_join(threads->running->pdata[i]);
}

#include "fs/engine/sideband/sideband_thread.h"

#include "fs/record/record.h"
#include "fs/system/comm.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#define NS_PER_MS 1000000

/* After each round, so that a machine that starts many processes wakes it once for several. */
#define SHORTEST_REST_MS 1
#define LONGEST_REST_MS 15

struct sideband_thread {
	const struct engine *engine;
	int epoll;
	int bell;
	GThread *running;

	GMutex lock; /* guards the rest, and the side-band thread's part of each listener */
	GCond has_finished;
	GPtrArray *listeners;
	struct sideband *sideband; /* NULL without listeners */
	bool is_stopping;
};

#define HOLD_THREAD(thread) g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(thread)->lock)

static GArray *new_reports(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct report));
}

static void post(struct sideband_thread *thread, const struct report *reports, unsigned count)
{
	for (unsigned i = 0; count && i < thread->listeners->len; i++) {
		struct listener *listener = thread->listeners->pdata[i];

		if (listener->note)
			listener->note(listener, reports, count);
		g_array_append_vals(listener->unheard, reports, count);
		listener->due = 0;
	}
}

/* Returns whether there were reports. */
static bool collect(struct sideband_thread *thread)
{
	if (!thread->sideband)
		return false;

	g_autoptr(GArray) reports = sideband_read(thread->sideband);
	post(thread, (const struct report *)reports->data, reports->len);
	return reports->len;
}

/* Lets go of the lock meanwhile. */
static void call(struct sideband_thread *thread, struct listener *listener)
{
	g_autoptr(GArray) reports = listener->unheard;

	listener->unheard = new_reports();
	listener->due = NEVER;
	listener->is_busy = true;
	g_mutex_unlock(&thread->lock);

	uint64_t due = listener->hear(listener, reports);

	g_mutex_lock(&thread->lock);
	listener->due = MIN(listener->due, due);
	listener->is_busy = false;
	g_cond_broadcast(&thread->has_finished);
}

/* Sets how long to wait for the next round, as epoll takes it; false if there is to be none. */
static bool make_round(struct sideband_thread *thread, int *timeout)
{
	HOLD_THREAD(thread);
	uint64_t due = NEVER;

	collect(thread);
	for (unsigned i = 0; i < thread->listeners->len; i++) {
		struct listener *listener = thread->listeners->pdata[i];

		if (!listener->is_busy && listener->due <= record_clock())
			call(thread, listener);
	}
	for (unsigned i = 0; i < thread->listeners->len; i++) {
		const struct listener *listener = thread->listeners->pdata[i];

		due = listener->is_busy ? due : MIN(due, listener->due);
	}

	uint64_t now = record_clock();
	*timeout = due == NEVER ? -1 : (int)((MAX(due, now) - now) / NS_PER_MS);
	return !thread->is_stopping;
}

static gpointer run(gpointer data)
{
	struct sideband_thread *thread = data;
	struct epoll_event ready[64];

	for (int timeout; make_round(thread, &timeout);) {
		int rest = timeout < 0 ? LONGEST_REST_MS
				       : CLAMP(timeout, SHORTEST_REST_MS, LONGEST_REST_MS);

		g_usleep(rest * G_TIME_SPAN_MILLISECOND);
		epoll_wait(thread->epoll, ready, G_N_ELEMENTS(ready),
			   timeout < 0 ? -1 : MAX(timeout - rest, 0));
	}
	return NULL;
}

struct sideband_thread *sideband_thread_new(const struct engine *engine, GError **error)
{
	owned_fd epoll = epoll_create1(EPOLL_CLOEXEC);
	owned_fd bell = eventfd(0, EFD_CLOEXEC);

	if (epoll < 0 || bell < 0 ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, bell,
		      &(struct epoll_event){.events = EPOLLIN | EPOLLET}) < 0) {
		refuse_from_kernel(error, errno, "wait for new processes");
		return NULL;
	}

	struct sideband_thread *thread = g_new(struct sideband_thread, 1);
	*thread = (struct sideband_thread){engine,

					   g_steal_fd(&epoll), g_steal_fd(&bell),
					   .listeners = g_ptr_array_new()};
	g_mutex_init(&thread->lock);
	g_cond_init(&thread->has_finished);
	thread->running = g_thread_new(DAEMON_COMM, run, thread);
	return thread;
}

void sideband_thread_free(struct sideband_thread *thread)
{
	g_mutex_lock(&thread->lock);
	thread->is_stopping = true;
	eventfd_write(thread->bell, 1);
	g_mutex_unlock(&thread->lock);
	g_thread_join(thread->running);

	close(thread->epoll);
	close(thread->bell);
	g_ptr_array_unref(thread->listeners);
	g_cond_clear(&thread->has_finished);
	g_mutex_clear(&thread->lock);
	g_free(thread);
}

bool sideband_thread_add(struct sideband_thread *thread, struct listener *listener, GError **error)
{
	HOLD_THREAD(thread);

	if (!thread->sideband)
		thread->sideband = sideband_open(thread->engine, thread->epoll, error);
	if (!thread->sideband)
		return false;
	collect(thread);
	listener->unheard = new_reports();
	listener->is_busy = true;
	g_ptr_array_add(thread->listeners, listener);
	eventfd_write(thread->bell, 1);
	return true;
}

void sideband_thread_start(struct sideband_thread *thread, struct listener *listener)
{
	HOLD_THREAD(thread);

	listener->due = 0;
	listener->is_busy = false;
	eventfd_write(thread->bell, 1);
}

void sideband_thread_collect(struct sideband_thread *thread)
{
	HOLD_THREAD(thread);

	if (collect(thread))
		eventfd_write(thread->bell, 1);
}

GArray *sideband_thread_remove(struct sideband_thread *thread, struct listener *listener)
{
	HOLD_THREAD(thread);

	while (listener->is_busy)
		g_cond_wait(&thread->has_finished, &thread->lock);
	collect(thread);
	g_ptr_array_remove(thread->listeners, listener);
	if (!thread->listeners->len)
		g_clear_pointer(&thread->sideband, sideband_close);
	eventfd_write(thread->bell, 1);
	return g_steal_pointer(&listener->unheard);
}

void sideband_thread_follow_cpus(struct sideband_thread *thread)
{
	HOLD_THREAD(thread);

	if (!thread->sideband)
		return;

	struct sideband *fresh = sideband_open(thread->engine, thread->epoll, NULL);
	collect(thread);
	if (fresh) {
		sideband_close(thread->sideband);
		thread->sideband = fresh;
	}
	post(thread, &(struct report){REPORT_LOSS, .time = record_clock()}, 1);
	eventfd_write(thread->bell, 1);
}

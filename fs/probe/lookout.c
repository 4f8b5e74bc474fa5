#include "fs/probe/lookout.h"

#include "fs/probe/record.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#define NS_PER_MS 1000000

/* After each round, so that a machine that starts many processes wakes it once for several. */
#define SHORTEST_REST_MS 1
#define LONGEST_REST_MS 15

struct lookout {
	const struct tracer *tracer;
	notify_function *notify;
	void *data;
	int epoll;
	int bell;

	GMutex lock; /* guards the rest, and the lookout's part of each listener */
	GCond has_finished;
	GPtrArray *listeners;
	struct sideband *sideband; /* NULL without listeners */
	bool is_stopping;
};

#define HOLD_LOOKOUT(lookout) g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(lookout)->lock)

struct lookout *lookout_new(const struct tracer *tracer, notify_function *notify, void *data,
			    GError **error)
{
	owned_fd epoll = epoll_create1(EPOLL_CLOEXEC);
	owned_fd bell = eventfd(0, EFD_CLOEXEC);

	if (epoll < 0 || bell < 0 ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, bell,
		      &(struct epoll_event){.events = EPOLLIN | EPOLLET}) < 0) {
		refuse_from_kernel(error, errno, "wait for new processes");
		return NULL;
	}

	struct lookout *lookout = g_new(struct lookout, 1);
	*lookout = (struct lookout){tracer,
				    notify,
				    data,
				    g_steal_fd(&epoll),
				    g_steal_fd(&bell),
				    .listeners = g_ptr_array_new()};
	g_mutex_init(&lookout->lock);
	g_cond_init(&lookout->has_finished);
	return lookout;
}

void lookout_free(struct lookout *lookout)
{
	close(lookout->epoll);
	close(lookout->bell);
	g_ptr_array_unref(lookout->listeners);
	g_cond_clear(&lookout->has_finished);
	g_mutex_clear(&lookout->lock);
	g_free(lookout);
}

static GArray *new_reports(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct report));
}

static void post(struct lookout *lookout, const struct report *reports, unsigned count)
{
	for (unsigned i = 0; count && i < lookout->listeners->len; i++) {
		struct listener *listener = lookout->listeners->pdata[i];

		g_array_append_vals(listener->unheard, reports, count);
		listener->due = 0;
	}
}

static void collect(struct lookout *lookout)
{
	if (!lookout->sideband)
		return;

	g_autoptr(GArray) reports = sideband_read(lookout->sideband);
	post(lookout, (const struct report *)reports->data, reports->len);
}

/* Lets go of the lock meanwhile. */
static void call(struct lookout *lookout, struct listener *listener)
{
	g_autoptr(GArray) reports = listener->unheard;

	listener->unheard = new_reports();
	listener->due = NEVER;
	listener->is_busy = true;
	g_mutex_unlock(&lookout->lock);

	uint64_t due = listener->hear(listener, reports);

	g_mutex_lock(&lookout->lock);
	listener->due = MIN(listener->due, due);
	listener->is_busy = false;
	g_cond_broadcast(&lookout->has_finished);
}

/* Sets how long to wait for the next round, as epoll takes it; false if there is to be none. */
static bool make_round(struct lookout *lookout, int *timeout)
{
	HOLD_LOOKOUT(lookout);
	uint64_t due = NEVER;

	collect(lookout);
	for (unsigned i = 0; i < lookout->listeners->len; i++) {
		struct listener *listener = lookout->listeners->pdata[i];

		if (!listener->is_busy && listener->due <= record_clock())
			call(lookout, listener);
	}
	for (unsigned i = 0; i < lookout->listeners->len; i++) {
		const struct listener *listener = lookout->listeners->pdata[i];

		due = listener->is_busy ? due : MIN(due, listener->due);
	}

	uint64_t now = record_clock();
	*timeout = due == NEVER ? -1 : (int)((MAX(due, now) - now) / NS_PER_MS);
	return !lookout->is_stopping;
}

void lookout_run(struct lookout *lookout)
{
	struct epoll_event ready[64];

	for (int timeout; make_round(lookout, &timeout);) {
		int rest = timeout < 0 ? LONGEST_REST_MS
				       : CLAMP(timeout, SHORTEST_REST_MS, LONGEST_REST_MS);

		g_usleep(rest * G_TIME_SPAN_MILLISECOND);
		epoll_wait(lookout->epoll, ready, G_N_ELEMENTS(ready),
			   timeout < 0 ? -1 : MAX(timeout - rest, 0));
	}
}

void lookout_stop(struct lookout *lookout)
{
	HOLD_LOOKOUT(lookout);

	lookout->is_stopping = true;
	eventfd_write(lookout->bell, 1);
}

bool lookout_add(struct lookout *lookout, struct listener *listener, GError **error)
{
	HOLD_LOOKOUT(lookout);

	if (!lookout->sideband)
		lookout->sideband = sideband_open(lookout->tracer, lookout->epoll, error);
	if (!lookout->sideband)
		return false;
	collect(lookout);
	listener->unheard = new_reports();
	listener->is_busy = true;
	g_ptr_array_add(lookout->listeners, listener);
	eventfd_write(lookout->bell, 1);
	return true;
}

void lookout_start(struct lookout *lookout, struct listener *listener)
{
	HOLD_LOOKOUT(lookout);

	listener->due = 0;
	listener->is_busy = false;
	eventfd_write(lookout->bell, 1);
}

GArray *lookout_remove(struct lookout *lookout, struct listener *listener)
{
	HOLD_LOOKOUT(lookout);

	while (listener->is_busy)
		g_cond_wait(&lookout->has_finished, &lookout->lock);
	collect(lookout);
	g_ptr_array_remove(lookout->listeners, listener);
	if (!lookout->listeners->len)
		g_clear_pointer(&lookout->sideband, sideband_close);
	eventfd_write(lookout->bell, 1);
	return g_steal_pointer(&listener->unheard);
}

bool lookout_notify(const struct lookout *lookout, const struct capture *capture, const char *text)
{
	return lookout->notify(lookout->data, capture, text);
}

void lookout_follow_cpus(struct lookout *lookout)
{
	HOLD_LOOKOUT(lookout);

	if (!lookout->sideband)
		return;

	struct sideband *fresh = sideband_open(lookout->tracer, lookout->epoll, NULL);
	collect(lookout);
	if (fresh) {
		sideband_close(lookout->sideband);
		lookout->sideband = fresh;
	}
	post(lookout, &(struct report){REPORT_LOSS, .time = record_clock()}, 1);
	eventfd_write(lookout->bell, 1);
}

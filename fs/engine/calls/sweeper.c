#include "fs/engine/calls/sweeper.h"

#include "fs/engine/calls/unended.h"
#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

struct sweeper {
	int epoll; /* reports a table, or NULL for `stop` */
	int stop;
	GThread *running;
	struct call_table of_programs;
	struct call_table of_kernel;
};

static void answer(struct call_table *table)
{
	HOLD_TABLE(table);

	if (!table->references)
		return;
	if (table_answer_bell(table))
		unended_sweep(table);
	table_set_limits(table);
}

static gpointer run(gpointer data)
{
	const struct sweeper *sweeper = data;

	for (;;) {
		struct epoll_event ready;

		if (epoll_wait(sweeper->epoll, &ready, 1, -1) < 1)
			continue;
		if (!ready.data.ptr)
			return NULL;
		answer(ready.data.ptr);
	}
}

struct sweeper *sweeper_new(const struct engine *engine, GError **error)
{
	owned_fd epoll = epoll_create1(EPOLL_CLOEXEC);
	owned_fd stop = eventfd(0, EFD_CLOEXEC);

	if (epoll < 0 || stop < 0 ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, stop, &(struct epoll_event){.events = EPOLLIN}) < 0) {
		refuse_from_kernel(error, errno, "watch the tables of open calls");
		return NULL;
	}

	struct sweeper *sweeper = g_new(struct sweeper, 1);
	sweeper->epoll = g_steal_fd(&epoll);
	sweeper->stop = g_steal_fd(&stop);
	table_init(&sweeper->of_programs, engine, false, sweeper->epoll);
	table_init(&sweeper->of_kernel, engine, true, sweeper->epoll);
	sweeper->running = g_thread_new(DAEMON_COMM, run, sweeper);
	return sweeper;
}

void sweeper_free(struct sweeper *sweeper)
{
	eventfd_write(sweeper->stop, 1);
	g_thread_join(sweeper->running);
	table_destroy(&sweeper->of_programs);
	table_destroy(&sweeper->of_kernel);
	close(sweeper->epoll);
	close(sweeper->stop);
	g_free(sweeper);
}

struct call_table *sweeper_table(struct sweeper *sweeper, enum plan_kind kind)
{
	return kind == PLAN_PROGRAM ? &sweeper->of_programs : &sweeper->of_kernel;
}

#include "fs/probe/threads/chores.h"

#include "fs/probe/inspect.h"
#include "fs/probe/life.h"
#include "fs/probe/state/file_watcher.h"
#include "fs/probe/state/registry.h"
#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

/* While a reader waits and nothing happens, misses are asked about less and less often. */
#define FIRST_PAUSE_MS 2000
#define LONGEST_PAUSE_MS 32000

struct chores {
	struct probe_set *set;
	int uevents; /* or -1 */
	int miss_timer;
	_Atomic bool is_timing_misses;
};

void chores_free(struct chores *chores)
{
	owned_close(&chores->uevents);
	owned_close(&chores->miss_timer);
	g_free(chores);
}

/* Of the kernel's uevents, only those that start "online@" get through. */
static int open_uevents(void)
{
	struct sock_filter only_online[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 'o' << 24 | 'n' << 16 | 'l' << 8 | 'i', 0, 1),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	struct sock_fprog filter = {G_N_ELEMENTS(only_online), only_online};
	struct sockaddr_nl kernel = {.nl_family = AF_NETLINK, .nl_groups = 1};
	owned_fd uevents = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
				  NETLINK_KOBJECT_UEVENT);

	setsockopt(uevents, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter));
	return bind(uevents, (struct sockaddr *)&kernel, sizeof(kernel)) == 0 ? g_steal_fd(&uevents)
									      : -1;
}

struct chores *chores_new(struct probe_set *set, GError **error)
{
	struct chores *chores = g_new0(struct chores, 1);

	chores->set = set;
	chores->uevents = open_uevents();
	chores->miss_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (chores->miss_timer >= 0)
		return chores;
	refuse_from_kernel(error, errno, "wait for news from the kernel");
	chores_free(chores);
	return NULL;
}

void chores_schedule_misses(struct chores *chores)
{
	if (!atomic_exchange(&chores->is_timing_misses, true))
		timerfd_settime(chores->miss_timer, 0, &(struct itimerspec){.it_value.tv_sec = 1},
				NULL);
}

static void each_probe(const struct chores *chores, void (*chore)(struct probe *probe))
{
	owned(probe_list) list = registry_list(chores->set->registry);

	for (unsigned i = 0; i < list->count; i++)
		chore(list->probes[i]);
}

static bool needs_asking(struct probe *probe)
{
	HOLD(probe);
	return probe_may_have_missed(probe);
}

/* Returns whether some probe may miss more without a sign. */
static bool report_misses(struct chores *chores)
{
	owned(probe_list) list = registry_list(chores->set->registry);
	bool may_miss_more = false;

	for (unsigned i = 0; i < list->count; i++) {
		struct probe *probe = list->probes[i];

		if (!needs_asking(probe))
			continue;
		if (!probe_inspect(probe, false))
			chores_schedule_misses(chores);
		may_miss_more |= needs_asking(probe);
	}
	return may_miss_more;
}

/* Empties what is ready, and says whether it was. */
static bool heard(const struct pollfd *wait, char *news, size_t size)
{
	*news = '\0';
	return wait->revents && read(wait->fd, news, size - 1) != 0;
}

static gpointer do_chores(gpointer data)
{
	struct chores *chores = data;
	enum {
		STOP,
		YIELDS,
		UEVENTS,
		MISSES
	};
	struct pollfd waits[] = {
		[STOP] = {chores->set->stop, POLLIN, 0},
		[YIELDS] = {file_watcher_yields(chores->set->watcher), POLLIN, 0},
		[UEVENTS] = {chores->uevents, POLLIN, 0},
		[MISSES] = {chores->miss_timer, POLLIN, 0},
	};
	char news[4096] = "";
	int pause = -1;

	for (int ready;
	     (ready = poll(waits, G_N_ELEMENTS(waits), pause)) < 0 || !waits[STOP].revents;) {
		if (heard(&waits[YIELDS], news, sizeof(news)))
			each_probe(chores, probe_retire_if_written);
		if (heard(&waits[UEVENTS], news, sizeof(news)) &&
		    g_str_has_prefix(news, "online@/devices/system/cpu/"))
			engine_follow_cpus(chores->set->engine);
		if (heard(&waits[MISSES], news, sizeof(news))) {
			chores->is_timing_misses = false;
			pause = report_misses(chores) ? FIRST_PAUSE_MS : -1;
		} else if (!ready) {
			pause = report_misses(chores) ? MIN(2 * pause, LONGEST_PAUSE_MS) : -1;
		}
	}
	return NULL;
}

GThread *chores_start(struct chores *chores)
{
	return g_thread_new(DAEMON_COMM, do_chores, chores);
}

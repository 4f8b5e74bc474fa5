#include "fs/probe/janitor.h"

#include "fs/probe/pump.h"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

/* The kernel keeps every name that was looked up until memory is short, and so must the daemon. */
#define MOST_NODES 20000
#define EVICTIONS_PER_ROUND 4000

enum {
	WAIT_BELL,
	WAIT_LEASES,
	WAIT_DEVICES,
	WAIT_MISSES,
	WAITS
};

struct janitor {
	struct tree *tree;
	struct pollfd waits[WAITS];

	/* Under the tree's lock. */
	bool is_stopping;
	bool is_timing_misses;
	unsigned nodes_since_eviction;
};

void janitor_free(struct janitor *janitor)
{
	for (int i = 0; i < WAITS; i++)
		owned_close(&janitor->waits[i].fd);
	g_free(janitor);
}

/* Of the kernel's news about devices, only that which starts "online@" gets through. */
static int open_device_news(void)
{
	struct sock_filter only_online[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 'o' << 24 | 'n' << 16 | 'l' << 8 | 'i', 0, 1),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	struct sock_fprog filter = {G_N_ELEMENTS(only_online), only_online};
	struct sockaddr_nl kernel = {.nl_family = AF_NETLINK, .nl_groups = 1};
	owned_fd news = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
			       NETLINK_KOBJECT_UEVENT);

	setsockopt(news, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter));
	return bind(news, (struct sockaddr *)&kernel, sizeof(kernel)) == 0 ? g_steal_fd(&news) : -1;
}

struct janitor *janitor_new(struct tree *tree, GError **error)
{
	struct janitor *janitor = g_new0(struct janitor, 1);

	janitor->tree = tree;
	janitor->waits[WAIT_BELL].fd = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
	janitor->waits[WAIT_LEASES].fd = eventfd(0, EFD_CLOEXEC);
	janitor->waits[WAIT_DEVICES].fd = open_device_news();
	janitor->waits[WAIT_MISSES].fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	for (int i = 0; i < WAITS; i++) {
		janitor->waits[i].events = POLLIN;
		if (janitor->waits[i].fd < 0 && i != WAIT_DEVICES) {
			refuse_from_kernel(error, errno, "wait for news from the kernel");
			janitor_free(janitor);
			return NULL;
		}
	}
	return janitor;
}

void janitor_stop(struct janitor *janitor)
{
	HOLD(janitor->tree);

	janitor->is_stopping = true;
	eventfd_write(janitor->waits[WAIT_BELL].fd, 1);
}

void janitor_mind_leases(struct janitor *janitor)
{
	eventfd_write(janitor->waits[WAIT_LEASES].fd, 1);
}

void janitor_mind_nodes(struct janitor *janitor)
{
	if (janitor->tree->nodes.length > MOST_NODES &&
	    ++janitor->nodes_since_eviction % (EVICTIONS_PER_ROUND / 2) == 0)
		eventfd_write(janitor->waits[WAIT_BELL].fd, 1);
}

void janitor_mind_misses(struct janitor *janitor)
{
	if (!janitor->is_timing_misses)
		timerfd_settime(janitor->waits[WAIT_MISSES].fd, 0,
				&(struct itimerspec){.it_value.tv_sec = 1}, NULL);
	janitor->is_timing_misses = true;
}

/* The oldest node that holds no probe, as a reference. Fixed ones go with their folder. */
static struct node *take_oldest(struct tree *tree)
{
	HOLD(tree);

	for (unsigned left = tree->nodes.length; left > MOST_NODES; left--) {
		GList *age = g_queue_pop_head_link(&tree->nodes);
		struct node *node = age->data;

		g_queue_push_tail_link(&tree->nodes, age);
		if (!node->probes && !node->is_fixed && node->is_attached) {
			node->references++;
			return node;
		}
	}
	return NULL;
}

static void evict_nodes(struct tree *tree)
{
	for (int i = 0; i < EVICTIONS_PER_ROUND; i++) {
		owned(node) node = take_oldest(tree);

		if (!node)
			return;
		node_invalidate(node);
	}
}

static void each_probe(struct tree *tree, void (*chore)(struct probe *probe))
{
	g_autoptr(GPtrArray) probes = probes_copy(tree);

	for (unsigned i = 0; i < probes->len; i++)
		chore(probes->pdata[i]);
}

static bool is_written(struct probe *probe)
{
	HOLD(probe->tree);
	return lease_is_broken(probe->lease);
}

static void retire_if_written(struct probe *probe)
{
	if (!is_written(probe))
		return;

	g_autoptr(GMutexLocker) changing = g_mutex_locker_new(&probe->changing);
	probe_retire(probe);
}

static void follow_cpus(struct probe *probe)
{
	g_autoptr(GMutexLocker) changing = g_mutex_locker_new(&probe->changing);

	if (!probe->attachment)
		return;
	if (probe->is_enabled && capture_lacks_cpu(probe->attachment->capture))
		probe_renew(probe, NULL);

	HOLD(probe->tree);
	pump_announce(probe->tree->pump, probe);
}

static bool has_fired_unchecked(struct probe *probe)
{
	HOLD(probe->tree);
	return probe->attachment && probe->stream.records != probe->records_checked;
}

static void report_misses(struct probe *probe)
{
	if (!has_fired_unchecked(probe) || probe_inspect(probe, false))
		return;

	HOLD(probe->tree);
	janitor_mind_misses(probe->tree->janitor);
}

/* Empties what is ready, and says whether it was. */
static bool heard(const struct janitor *janitor, int which, char *news, size_t size)
{
	const struct pollfd *wait = &janitor->waits[which];

	*news = '\0';
	return wait->revents && read(wait->fd, news, size - 1) != 0;
}

void janitor_run(struct janitor *janitor)
{
	struct tree *tree = janitor->tree;
	char news[4096] = "";

	for (;;) {
		poll(janitor->waits, WAITS, -1);

		bool checks_misses = heard(janitor, WAIT_MISSES, news, sizeof(news));
		lock_take(&tree->lock);
		bool is_stopping = janitor->is_stopping;
		janitor->is_timing_misses &= !checks_misses;
		lock_release(&tree->lock);
		if (is_stopping)
			return;
		if (heard(janitor, WAIT_LEASES, news, sizeof(news)))
			each_probe(tree, retire_if_written);
		if (heard(janitor, WAIT_DEVICES, news, sizeof(news)) &&
		    g_str_has_prefix(news, "online@/devices/system/cpu/")) {
			engine_follow_cpus(tree->engine);
			each_probe(tree, follow_cpus);
		}
		if (checks_misses)
			each_probe(tree, report_misses);
		if (heard(janitor, WAIT_BELL, news, sizeof(news)))
			evict_nodes(tree);
	}
}

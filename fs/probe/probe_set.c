#include "fs/probe/probe_set.h"

#include "fs/probe/life.h"
#include "fs/probe/state/file_watcher.h"
#include "fs/probe/state/registry.h"
#include "fs/probe/state/timeline.h"
#include "fs/system/kernel_error.h"

#include <sys/eventfd.h>

#include <pthread.h>

#define REMOVERS 6
#define READERS_GRACE_MS 500

struct probe_set *probe_set_new(struct engine *engine, struct resolver *resolver,
				const struct limits *limits, GError **error)
{
	owned(probe_set) set = g_new0(struct probe_set, 1);

	set->limits = *limits;
	set->engine = engine;
	set->resolver = resolver;
	set->registry = registry_new(&set->limits);
	set->timeline = timeline_new(set);
	set->stop = eventfd(0, EFD_CLOEXEC);
	set->pump_bell = eventfd(0, EFD_CLOEXEC);
	if (set->stop < 0 || set->pump_bell < 0)
		refuse_from_kernel(error, errno, "wait for events");
	else
		set->watcher = file_watcher_new(set, error);
	return set->watcher ? g_steal_pointer(&set) : NULL;
}

void probe_set_free(struct probe_set *set)
{
	g_clear_pointer(&set->watcher, file_watcher_free);
	owned_close(&set->pump_bell);
	owned_close(&set->stop);
	timeline_free(set->timeline);
	registry_free(set->registry);
	g_free(set);
}

void probe_set_use_finder(struct probe_set *set, struct point_finder finder)
{
	set->finder = finder;
}

const struct limits *probe_set_limits(const struct probe_set *set)
{
	return &set->limits;
}

const struct engine *probe_set_engine(const struct probe_set *set)
{
	return set->engine;
}

void probe_set_describe(struct probe_set *set, GString *text)
{
	owned(probe_list) list = registry_list(set->registry);

	g_string_append_printf(text, "probes %u\nreaders %zu\nmemory_used %zu\n", list->count,
			       registry_readers(set->registry), engine_memory_used(set->engine));
}

void probe_set_close(struct probe_set *set)
{
	registry_close(set->registry);
}

struct removal {
	const struct probe_list *list;
	_Atomic unsigned next;
};

static void *remove_some(void *data)
{
	struct removal *removal = data;

	for (unsigned i; (i = removal->next++) < removal->list->count;)
		probe_remove(removal->list->probes[i]);
	return NULL;
}

/* Much of a removal is a wait for the kernel, which several can share. */
static void remove_side_by_side(const struct probe_list *list)
{
	struct removal removal = {list, 0};
	pthread_t helpers[REMOVERS - 1];
	unsigned started = 0;

	while (started + 1 < MIN(list->count, REMOVERS) &&
	       pthread_create(&helpers[started], NULL, remove_some, &removal) == 0)
		started++;
	remove_some(&removal);
	while (started)
		pthread_join(helpers[--started], NULL);
}

void probe_set_remove_all(struct probe_set *set)
{
	owned(probe_list) list = registry_list(set->registry);

	remove_side_by_side(list);
	timeline_end(set->timeline);
	for (int waited = 0; waited < READERS_GRACE_MS && registry_readers(set->registry); waited++)
		g_usleep(1000);
}

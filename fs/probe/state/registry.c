#include "fs/probe/state/registry.h"

#include "fs/probe/state/internal.h"

struct registry {
	const struct limits *limits;

	struct lock lock; /* guards the rest */
	struct probe_list *installed;
	uint64_t last_number;
	size_t slots;
	size_t readers;
	bool is_closed;
};

static struct probe_list *probe_list_new(unsigned room)
{
	return g_atomic_rc_box_alloc0(sizeof(struct probe_list) + room * sizeof(struct probe *));
}

static void probe_list_clear(struct probe_list *list)
{
	for (unsigned i = 0; i < list->count; i++)
		probe_unref(list->probes[i]);
}

void probe_list_unref(struct probe_list *list)
{
	g_atomic_rc_box_release_full(list, (GDestroyNotify)probe_list_clear);
}

struct registry *registry_new(const struct limits *limits)
{
	struct registry *registry = g_new(struct registry, 1);

	*registry = (struct registry){
		.limits = limits, .lock = LOCK_INITIALIZER, .installed = probe_list_new(0)};
	return registry;
}

void registry_free(struct registry *registry)
{
	probe_list_unref(registry->installed);
	g_free(registry);
}

struct probe_list *registry_list(struct registry *registry)
{
	HOLD(registry);
	return g_atomic_rc_box_acquire(registry->installed);
}

bool registry_take_slot(struct registry *registry, GError **error)
{
	HOLD(registry);

	if (registry->slots >= registry->limits->probes)
		return refuse(
			error, ENOSPC,
			"the limit of %zu probes is reached; remove one (probes/ lists them), or "
			"mount with a larger -o max_probes=",
			registry->limits->probes);
	registry->slots++;
	return true;
}

void registry_release_slot(struct registry *registry)
{
	HOLD(registry);
	registry->slots--;
}

/* Others may be reading the list, so it is replaced. Either probe may be NULL. */
static void replace_list(struct registry *registry, const struct probe *removed,
			 struct probe *added)
{
	owned(probe_list) old = registry->installed;
	struct probe_list *list = probe_list_new(old->count + 1);

	for (unsigned i = 0; i < old->count; i++)
		if (old->probes[i] != removed)
			list->probes[list->count++] = probe_ref(old->probes[i]);
	if (added)
		list->probes[list->count++] = probe_ref(added);
	registry->installed = list;
}

bool registry_add(struct registry *registry, struct probe *probe, GError **error)
{
	HOLD(registry);

	if (registry->is_closed)
		return refuse(error, EBUSY, "probefs is shutting down; mount it again");
	/* The chores thread may have gone through the list for this lease already. */
	if (lease_is_broken(probe->lease))
		return refuse(error, EBUSY, "%s", probe->lease->breach);
	probe->number = ++registry->last_number;
	replace_list(registry, NULL, probe);
	return true;
}

void registry_remove(struct registry *registry, const struct probe *probe)
{
	HOLD(registry);

	replace_list(registry, probe, NULL);
	registry->slots--;
}

void registry_close(struct registry *registry)
{
	HOLD(registry);
	registry->is_closed = true;
}

bool registry_add_reader(struct registry *registry, GError **error)
{
	HOLD(registry);

	if (registry->readers >= registry->limits->readers)
		return refuse(
			error, ENOSPC,
			"the limit of %zu readers is reached; close one, or mount with a larger -o "
			"max_readers=",
			registry->limits->readers);
	registry->readers++;
	return true;
}

void registry_remove_reader(struct registry *registry)
{
	HOLD(registry);
	registry->readers--;
}

size_t registry_readers(struct registry *registry)
{
	HOLD(registry);
	return registry->readers;
}

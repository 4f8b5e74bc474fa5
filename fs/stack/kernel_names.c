/*
 * A module often gets the addresses of one that was unloaded. So the list of modules is read
 * again for any hit that came after the last look, and the symbols too if it has changed.
 * Nothing tells whether such a hit came before the change, so it gets no name that the change has
 * replaced by another. An address in vmlinux needs none of this.
 */
#include "fs/stack/kernel_names.h"

#include "fs/record/values.h"
#include "resolver/common/modules.h"

struct kernel_names {
	struct resolver *resolver;
	struct target *first;  /* names vmlinux's addresses for good */
	struct target *kernel; /* NULL if it could not be had again */
	char *modules;	       /* their rows, from just before that */
	uint64_t looked_at;
	struct target *former; /* the kernel before the latest change, or NULL */
	uint64_t changed_by;
	GHashTable *watched; /* by slot: a GArray of struct watched_address */
};

struct watched_address {
	uint64_t address;
	uint64_t place; /* as identify gives it */
};

struct kernel_names *kernel_names_new(struct resolver *resolver, GError **error)
{
	uint64_t now = record_clock();
	g_autofree char *modules = module_rows();
	owned(target) kernel = resolver_kernel(resolver, NULL, error);

	if (!kernel || !target_prepare_names(kernel, error))
		return NULL;

	struct kernel_names *names = g_new(struct kernel_names, 1);
	*names = (struct kernel_names){
		.resolver = resolver,
		.first = target_ref(kernel),
		.kernel = g_steal_pointer(&kernel),
		.modules = g_steal_pointer(&modules),
		.looked_at = now,
		.watched = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
	};
	return names;
}

void kernel_names_free(struct kernel_names *names)
{
	target_unref(names->first);
	g_clear_pointer(&names->kernel, target_unref);
	g_clear_pointer(&names->former, target_unref);
	g_free(names->modules);
	g_hash_table_unref(names->watched);
	g_free(names);
}

static void catch_up(struct kernel_names *names, uint64_t time)
{
	if (time < names->looked_at)
		return;
	names->looked_at = record_clock();

	g_autofree char *former = names->modules;
	names->modules = module_rows();
	if (names->kernel && g_str_equal(former, names->modules))
		return;
	g_clear_pointer(&names->former, target_unref);
	names->former = names->kernel;
	names->changed_by = record_clock();
	names->kernel = resolver_kernel(names->resolver, NULL, NULL);
}

/* A hash of the name and the offset; 0 if there are none. `kernel` may be NULL. */
static uint64_t identify(struct target *kernel, uint64_t address)
{
	uint64_t offset;
	const char *name = kernel ? target_symbolize(kernel, address, &offset) : NULL;

	return name ? (((uint64_t)g_str_hash(name) << 32) + offset) | UINT64_C(1) << 63 : 0;
}

/* The kernel that can say what lay at the address then, or NULL. */
static struct target *kernel_at(struct kernel_names *names, uint64_t address, uint64_t time)
{
	if (!(address >> KERNEL_HALF_BIT) || target_is_in_vmlinux(names->first, address))
		return names->first;
	catch_up(names, time);

	uint64_t before = time < names->changed_by ? identify(names->former, address) : 0;
	if (!before || !names->kernel)
		return names->kernel;

	uint64_t now = identify(names->kernel, address);
	return !now || now == before ? names->former : NULL;
}

const char *kernel_names_find(struct kernel_names *names, uint64_t address, uint64_t time,
			      uint64_t *offset)
{
	struct target *kernel = kernel_at(names, address, time);

	return kernel ? target_symbolize(kernel, address, offset) : NULL;
}

bool kernel_names_have(const struct kernel_names *names, const char *function)
{
	return target_has_symbol(names->first, function);
}

/* An address that has no name cannot come to have a wrong one. */
void kernel_names_watch(struct kernel_names *names, uint32_t slot, uint64_t address, uint64_t time)
{
	if (target_is_in_vmlinux(names->first, address))
		return;

	struct watched_address watched = {address,
					  identify(kernel_at(names, address, time), address)};
	GArray *all = g_hash_table_lookup(names->watched, GUINT_TO_POINTER(slot));

	if (!watched.place)
		return;
	if (!all) {
		all = g_array_new(FALSE, FALSE, sizeof(watched));
		g_hash_table_insert(names->watched, GUINT_TO_POINTER(slot), all);
	}
	g_array_append_val(all, watched);
}

bool kernel_names_had_changed(struct kernel_names *names, uint32_t slot, uint64_t time)
{
	const GArray *all = g_hash_table_lookup(names->watched, GUINT_TO_POINTER(slot));

	if (all)
		catch_up(names, time);
	for (unsigned i = 0; all && i < all->len; i++) {
		struct watched_address watched = g_array_index(all, struct watched_address, i);
		uint64_t place = identify(names->kernel, watched.address);

		if (place && place != watched.place)
			return true;
	}
	return false;
}

void kernel_names_stop_watching(struct kernel_names *names, uint32_t first_slot, uint32_t slots)
{
	GHashTableIter each;
	gpointer slot;

	g_hash_table_iter_init(&each, names->watched);
	while (g_hash_table_iter_next(&each, &slot, NULL))
		if (GPOINTER_TO_UINT(slot) - first_slot < slots)
			g_hash_table_iter_remove(&each);
}

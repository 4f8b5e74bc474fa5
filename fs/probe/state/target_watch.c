#include "fs/probe/state/target_watch.h"

#include "fs/system/overlay.h"
#include "resolver/common/modules.h"

struct target_watch {
	struct lease *lease; /* or NULL */
	GHashTable *modules; /* by name: its module_loading */
};

struct target_watch *target_watch_new(const struct plan *plan, struct lease *lease)
{
	struct target_watch *watch = g_atomic_rc_box_new0(struct target_watch);

	watch->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (unsigned i = 0; i < plan->modules->len; i++)
		g_hash_table_insert(watch->modules, g_strdup(plan->modules->pdata[i]),
				    GSIZE_TO_POINTER(module_loading(plan->modules->pdata[i])));
	watch->lease = lease ? lease_ref(lease) : NULL;
	return watch;
}

struct target_watch *target_watch_ref(struct target_watch *watch)
{
	return g_atomic_rc_box_acquire(watch);
}

static void target_watch_clear(struct target_watch *watch)
{
	g_clear_pointer(&watch->lease, lease_unref);
	g_hash_table_unref(watch->modules);
}

void target_watch_unref(struct target_watch *watch)
{
	g_atomic_rc_box_release_full(watch, (GDestroyNotify)target_watch_clear);
}

static const char *const copy_up_reasons[] = {
	[COPY_UP_NONE] = NULL,
	[COPY_UP_DONE] = "overlayfs has copied its file up, and a probe sees the processes of only "
			 "one of the two copies",
	[COPY_UP_UNKNOWN] = "its file's attributes have changed, for which overlayfs may have made "
			    "a copy that the probe is not on",
};

static const char *check_file(const struct lease *lease, int file, bool is_as_mapped)
{
	const struct stat *then = &lease->identity;
	struct stat now;

	if (lease_is_broken(lease))
		return lease->breach;
	if (file < 0 || fstat(file, &now) < 0)
		return "its file has been deleted";
	if (now.st_dev != then->st_dev || now.st_ino != then->st_ino)
		return "its file has been replaced";
	if (is_as_mapped || memcmp(&now.st_ctim, &then->st_ctim, sizeof(now.st_ctim)) == 0)
		return NULL;
	return copy_up_reasons[overlay_find_copy_up(lease->file)];
}

const char *target_watch_check(const struct target_watch *watch, int file, bool is_as_mapped)
{
	GHashTableIter modules;
	gpointer name, loading;

	g_hash_table_iter_init(&modules, watch->modules);
	while (g_hash_table_iter_next(&modules, &name, &loading))
		if (module_loading(name) != GPOINTER_TO_SIZE(loading))
			return "its module has been unloaded";
	return watch->lease ? check_file(watch->lease, file, is_as_mapped) : NULL;
}

const char *target_watch_check_without_path(const struct target_watch *watch, bool is_as_mapped)
{
	struct stat now;
	int file = watch->lease ? watch->lease->file : -1;
	bool is_deleted = !is_as_mapped && fstat(file, &now) == 0 && !now.st_nlink;

	return target_watch_check(watch, is_deleted ? -1 : file, is_as_mapped);
}

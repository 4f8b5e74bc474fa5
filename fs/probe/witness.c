#include "fs/probe/witness.h"

#include "fs/probe/overlay.h"
#include "resolver/modules.h"

struct witness {
	struct lease *lease; /* or NULL */
	GHashTable *modules; /* by name: its module_loading */
};

struct witness *witness_new(const struct plan *plan, struct lease *lease)
{
	struct witness *witness = g_atomic_rc_box_new0(struct witness);

	witness->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (unsigned i = 0; i < plan->modules->len; i++)
		g_hash_table_insert(witness->modules, g_strdup(plan->modules->pdata[i]),
				    GSIZE_TO_POINTER(module_loading(plan->modules->pdata[i])));
	witness->lease = lease ? lease_ref(lease) : NULL;
	return witness;
}

struct witness *witness_ref(struct witness *witness)
{
	return g_atomic_rc_box_acquire(witness);
}

static void witness_clear(struct witness *witness)
{
	g_clear_pointer(&witness->lease, lease_unref);
	g_hash_table_unref(witness->modules);
}

void witness_unref(struct witness *witness)
{
	g_atomic_rc_box_release_full(witness, (GDestroyNotify)witness_clear);
}

static const char *const copy_up_reasons[] = {
	[COPY_UP_NONE] = NULL,
	[COPY_UP_DONE] = "overlayfs has copied its file up, and a probe sees the processes of only "
			 "one of the two copies",
	[COPY_UP_UNKNOWN] = "its file's attributes have changed, for which overlayfs may have made "
			    "a copy that the probe is not on",
};

static const char *testify_on_file(const struct lease *lease, int file, bool is_as_mapped)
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

const char *witness_testify(const struct witness *witness, int file, bool is_as_mapped)
{
	GHashTableIter modules;
	gpointer name, loading;

	g_hash_table_iter_init(&modules, witness->modules);
	while (g_hash_table_iter_next(&modules, &name, &loading))
		if (module_loading(name) != GPOINTER_TO_SIZE(loading))
			return "its module has been unloaded";
	return witness->lease ? testify_on_file(witness->lease, file, is_as_mapped) : NULL;
}

#include "fs/probe/witness.h"

#include "fs/probe/process.h"
#include "resolver/modules.h"

#include <fcntl.h>
#include <sys/stat.h>

struct witness {
	int file; /* or -1 */
	bool has_lease;
	struct stat identity;
	GHashTable *modules; /* by name: its module_loading */
};

struct witness *witness_new(const struct plan *plan)
{
	struct witness *witness = g_new0(struct witness, 1);

	witness->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (unsigned i = 0; i < plan->modules->len; i++)
		g_hash_table_insert(witness->modules, g_strdup(plan->modules->pdata[i]),
				    GSIZE_TO_POINTER(module_loading(plan->modules->pdata[i])));
	witness->file = reopen_regular(plan->file);
	if (witness->file >= 0) {
		witness->has_lease = fcntl(witness->file, F_SETLEASE, F_RDLCK) == 0;
		fstat(witness->file, &witness->identity);
	}
	return witness;
}

void witness_free(struct witness *witness)
{
	owned_close(&witness->file);
	g_hash_table_unref(witness->modules);
	g_free(witness);
}

bool witness_holds_up_writer(const struct witness *witness)
{
	return witness->has_lease && fcntl(witness->file, F_GETLEASE) != F_RDLCK;
}

static const char *testify_on_file(const struct witness *witness, int file)
{
	const struct stat *then = &witness->identity;
	struct stat now;

	if (file < 0 || fstat(file, &now) < 0)
		return "its file has been deleted";
	if (now.st_dev != then->st_dev || now.st_ino != then->st_ino)
		return "its file has been replaced";
	if (!witness->has_lease && (now.st_size != then->st_size ||
				    memcmp(&now.st_mtim, &then->st_mtim, sizeof(now.st_mtim)) != 0))
		return "its file has been written to";
	return NULL;
}

const char *witness_testify(const struct witness *witness, int file)
{
	GHashTableIter modules;
	gpointer name, loading;

	g_hash_table_iter_init(&modules, witness->modules);
	while (g_hash_table_iter_next(&modules, &name, &loading))
		if (module_loading(name) != GPOINTER_TO_SIZE(loading))
			return "its module has been unloaded";
	return witness->file >= 0 ? testify_on_file(witness, file) : NULL;
}

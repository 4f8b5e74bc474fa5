#include "resolver/symbol/dwarf/cache.h"

#include "resolver/common/owned.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdef"

bool debuginfod_is_configured(void)
{
	const char *servers = g_getenv("DEBUGINFOD_URLS");

	return servers && *servers;
}

bool is_index_cache_path(const char *path, const char *cachedir)
{
	if (!cachedir || !g_str_has_prefix(path, cachedir) || path[strlen(cachedir)] != '/')
		return false;

	const char *name = path + strlen(cachedir) + 1;
	return g_ascii_isxdigit(*name) &&
	       strcmp(name + strspn(name, HEX_DIGITS "-."), "index") == 0;
}

static void save_index(const char *path, GBytes *index)
{
	g_autofree char *folder = g_path_get_dirname(path);
	size_t size;
	const char *bytes = g_bytes_get_data(index, &size);

	g_mkdir_with_parents(folder, 0700);
	unlink(path); /* replacing a file would wait for the disk */
	g_file_set_contents_full(path, bytes, (gssize)size,
				 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
				 0600, NULL);
}

struct client;

static struct progress *downloading;
static const char *wanted_build_id;

/*
 * Before elfutils 0.189, a download that its callback ends counts as a file that the server lacks,
 * and is not tried again for ten minutes. So this process ends instead. Only its descriptors tell
 * where libdebuginfod has put the part that has come.
 */
static G_NORETURN void cancel_download(void)
{
	g_autofree char *pattern = g_strdup_printf("*/%s/debuginfo.??????", wanted_build_id);
	g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);

	for (const char *number; descriptors && (number = g_dir_read_name(descriptors));) {
		g_autofree char *link = g_build_filename("/proc/self/fd", number, NULL);
		g_autofree char *path = g_file_read_link(link, NULL);

		if (path && g_pattern_match_simple(pattern, path) && unlink(path) == 0)
			rmdir(dirname(path));
	}
	_exit(EXIT_SUCCESS);
}

/* A slow download is no hang, and libdebuginfod has its own limit for one that has stalled. */
static int note_download(struct client *client G_GNUC_UNUSED, long done, long total)
{
	if (g_atomic_int_get(&downloading->is_cancelled))
		cancel_download();
	progress_set(downloading, STAGE_DOWNLOADING, MAX(done, 0), MAX(total, 0));
	g_atomic_int_inc(&downloading->steps);
	return 0;
}

/* The library is loaded only when it is wanted, as it brings all of curl and TLS with it. */
static char *download(const char *build_id, struct progress *progress)
{
	bool is_build_id = *build_id && !build_id[strspn(build_id, HEX_DIGITS)];
	void *library = is_build_id ? dlopen("libdebuginfod.so.1", RTLD_LAZY) : NULL;
	if (!library)
		return NULL;

	struct client *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(struct client *, const char *, int, char **) =
		dlsym(library, "debuginfod_find_debuginfo");
	void (*watch)(struct client *, typeof(note_download) *) =
		dlsym(library, "debuginfod_set_progressfn");
	void (*end)(struct client *) = dlsym(library, "debuginfod_end");
	struct client *client = begin();
	char *path = NULL;

	if (client) {
		downloading = progress;
		wanted_build_id = build_id;
		progress_set(progress, STAGE_DOWNLOADING, 0, 0);
		watch(client, note_download);

		owned_fd file = find(client, build_id, 0, &path);
		end(client);
		progress_set(progress, STAGE_READING, 0, 0);
	}
	return path;
}

const struct cache_writer local_cache_writer = {save_index, download};
const struct cache_writer *cache_writer = &local_cache_writer;

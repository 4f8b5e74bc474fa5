#include "fs/tree/targets/walk.h"

#include "fs/system/mounts.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/stat.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MOST_LINKS 40

/* Sets errno if so. A table that cannot be read hides the mount too, as it might be probefs. */
static bool is_hidden_mount(uint64_t id)
{
	static const char *const hidden[] = {PROBEFS_TYPE, "proc",    "sysfs",
					     "tracefs",	   "debugfs", "cgroup",
					     "cgroup2",	   "devpts",  NULL};
	g_autoptr(GArray) mounts = mounts_read();

	if (mounts->len)
		errno = EXDEV;
	for (unsigned i = 0; i < mounts->len; i++) {
		const struct mount *mount = &g_array_index(mounts, struct mount, i);

		if (mount->id == id)
			return g_strv_contains(hidden, mount->type);
	}
	return true;
}

int walk_step(int folder, const char *name, mode_t *type)
{
	owned_fd found = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statx about;

	if (found < 0 || syscall(SYS_statx, found, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
				 STATX_TYPE | STATX_MNT_ID, &about) < 0)
		return -1;
	if ((about.stx_attributes & STATX_ATTR_MOUNT_ROOT) && is_hidden_mount(about.stx_mnt_id))
		return -1;
	*type = about.stx_mode & S_IFMT;
	return g_steal_fd(&found);
}

static void replace(int *descriptor, int other)
{
	owned_close(descriptor);
	*descriptor = other;
}

/* Puts a link's destination in front of the names still to be walked. */
static bool expand_link(int link, GString *rest)
{
	char destination[PATH_MAX];
	ssize_t length = readlinkat(link, "", destination, sizeof(destination));

	if (length > 0)
		g_string_prepend_len(rest, destination, length);
	return length > 0;
}

/* Moves names from `rest` to `walked`. One that cannot be opened stays. */
static int walk_names(GString *rest, GString *walked, mode_t *type)
{
	owned_fd here = open("/", O_PATH | O_CLOEXEC);
	int links = 0;

	*type = S_IFDIR;
	while (here >= 0 && g_string_erase(rest, 0, (gssize)strspn(rest->str, "/"))->len) {
		g_autofree char *name = g_strndup(rest->str, strcspn(rest->str, "/"));
		owned_fd next = walk_step(here, name, type);

		if (next < 0)
			return -1;
		g_string_erase(rest, 0, (gssize)strlen(name));
		if (*type == S_IFLNK) {
			errno = ELOOP;
			if (++links > MOST_LINKS || !expand_link(next, rest))
				return -1;
			*type = S_IFDIR;
			if (*rest->str == '/') {
				replace(&here, open("/", O_PATH | O_CLOEXEC));
				g_string_truncate(walked, 0);
			}
			continue;
		}
		replace(&here, g_steal_fd(&next));
		if (strcmp(name, "..") == 0 && walked->len)
			g_string_truncate(walked, strrchr(walked->str, '/') - walked->str);
		else if (strcmp(name, "..") != 0 && strcmp(name, ".") != 0)
			g_string_append_printf(walked, "/%s", name);
	}
	return g_steal_fd(&here);
}

int walk_path(const char *path, mode_t *type, char **resolved)
{
	g_autoptr(GString) rest = g_string_new(path);
	g_autoptr(GString) walked = g_string_new(NULL);
	int found = walk_names(rest, walked, type);

	if (resolved && found >= 0)
		*resolved = g_string_free(g_steal_pointer(&walked), FALSE);
	return found;
}

char *walk_to_hidden_mount(const char *path)
{
	g_autoptr(GString) rest = g_string_new(path);
	g_autoptr(GString) walked = g_string_new(NULL);
	mode_t type;
	owned_fd found = walk_names(rest, walked, &type);

	return found < 0 && errno == EXDEV ? g_strconcat(walked->str, "/", rest->str, NULL) : NULL;
}

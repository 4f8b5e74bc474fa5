#include "fs/tree/core/writers.h"

#include "fs/system/process.h"

#include <stdlib.h>

#define INODE_KEY "\nino:"

/*
 * Following a descriptor's link can wait for an exec, which may itself be waiting in this very
 * close. Only kernels before 5.14 lack the inode in fdinfo, and on those it cannot.
 */
static bool is_file(const struct node *file, pid_t thread, const char *number, const char *link)
{
	g_autofree char *name = g_strconcat("fdinfo/", number, NULL);
	g_autofree char *info = process_read(thread, name);
	const char *inode = info ? strstr(info, INODE_KEY) : NULL;

	if (!info || inode)
		return inode && strtoull(inode + strlen(INODE_KEY), NULL, 10) == file->inode;

	g_autofree char *path = g_file_read_link(link, NULL);
	const char *slash = path ? strrchr(path, '/') : NULL;
	return slash && strcmp(slash + 1, file->name) == 0;
}

static bool writes(const struct node *file, pid_t thread)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd", thread);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *number; folder && (number = g_dir_read_name(folder));) {
		g_autofree char *link = g_build_filename(path, number, NULL);
		struct stat about;

		/* The link's own mode is that of the opening. */
		if (lstat(link, &about) == 0 && (about.st_mode & S_IWUSR) &&
		    is_file(file, thread, number, link))
			return true;
	}
	return false;
}

static bool any_writes(const struct node *file)
{
	g_autoptr(GArray) all = process_all();

	for (unsigned i = all->len; i--;)
		if (writes(file, g_array_index(all, pid_t, i)))
			return true;
	return false;
}

/* A thread outside the daemon's pid namespace has the id 0, and ptrace's rules can hide others. */
static bool is_in_view(pid_t thread)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo", thread);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	return folder;
}

bool writers_remain(const struct node *file, pid_t opener, pid_t closer)
{
	if (!opener || !is_in_view(closer) || writes(file, closer) || writes(file, opener))
		return true;

	/* A descriptor that moves behind the first look is then stuck in its close. */
	for (int looks = 0; looks < 2; looks++)
		if (any_writes(file))
			return true;
	return false;
}

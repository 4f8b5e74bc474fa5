#include "fs/probe/process.h"

#include "resolver/owned.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

static int compare_ids(const pid_t *a, const pid_t *b)
{
	return *a - *b;
}

static GArray *numbers_in(const char *path)
{
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		pid_t id = (pid_t)strtol(name, NULL, 10);

		if (id > 0)
			g_array_append_val(ids, id);
	}
	g_array_sort(ids, (GCompareFunc)compare_ids);
	return ids;
}

GArray *process_all(void)
{
	return numbers_in("/proc");
}

GArray *process_threads(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);

	return numbers_in(path);
}

char *process_read(pid_t pid, const char *file)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_steal_pointer(&text) : NULL;
}

pid_t process_parent(pid_t pid)
{
	g_autofree char *text = process_read(pid, "stat");
	const char *after_comm = text ? strrchr(text, ')') : NULL;

	return after_comm ? (pid_t)strtol(after_comm + strlen(") S "), NULL, 10) : 0;
}

void mapping_trim_path(char *path)
{
	static const char mark[] = " (deleted)";

	if (g_str_has_suffix(path, mark))
		path[strlen(path) - strlen(mark)] = '\0';
}

static void mapping_clear(struct mapping *mapping)
{
	g_free(mapping->path);
}

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_executable_mapping(char *line, struct mapping *mapping)
{
	mapping->start = strtoull(line, &line, 16);
	mapping->end = strtoull(line + 1, &line, 16);
	if (line[3] != 'x')
		return false;
	mapping->offset = strtoull(line + strlen(" r-xp"), &line, 16);
	unsigned major = strtoul(line, &line, 16);
	unsigned minor = strtoul(line + 1, &line, 16);
	mapping->device = makedev(major, minor);
	mapping->inode = strtoull(line, &line, 10);
	mapping->path = g_strdup(line + strspn(line, " "));
	mapping_trim_path(mapping->path);
	return true;
}

GArray *process_mappings(pid_t pid)
{
	GArray *mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
	g_autofree char *text = process_read(pid, "maps");
	char *rest = text;

	g_array_set_clear_func(mappings, (GDestroyNotify)mapping_clear);
	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		struct mapping mapping;

		if (parse_executable_mapping(line, &mapping))
			g_array_append_val(mappings, mapping);
	}
	return mappings;
}

int reopen_regular(int path_descriptor)
{
	struct stat about;
	char path[32];

	if (path_descriptor < 0 || fstat(path_descriptor, &about) < 0)
		return -1;
	if (!S_ISREG(about.st_mode)) {
		errno = ENOENT;
		return -1;
	}
	/* Without O_NONBLOCK, the owner of a lease on the file could make this wait. */
	g_snprintf(path, sizeof(path), "/proc/self/fd/%d", path_descriptor);
	return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int mapping_open(pid_t pid, const struct mapping *mapping)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
						mapping->start, mapping->end);
	owned_fd link = open(path, O_PATH | O_CLOEXEC);

	return reopen_regular(link);
}

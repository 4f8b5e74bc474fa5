#include "fs/system/process.h"

#include "resolver/common/owned.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#define MOST_THREADS_TRIED 16

/* Of /proc/PID/stat, counting from the state. */
#define GROUP_FIELD 2
#define TERMINAL_FIELD 4
#define FOREGROUND_GROUP_FIELD 5
#define START_TIME_FIELD 19
#define START_STACK_FIELD 25

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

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

/* "STATE PARENT ...", or NULL. */
static char *read_state(pid_t pid)
{
	g_autofree char *text = process_read(pid, "stat");
	const char *after_comm = text ? strrchr(text, ')') : NULL;

	return after_comm ? g_strdup(after_comm + strlen(") ")) : NULL;
}

pid_t process_parent(pid_t pid)
{
	g_autofree char *state = read_state(pid);

	return state ? (pid_t)strtol(state + strlen("S "), NULL, 10) : 0;
}

static uint64_t read_field(pid_t pid, unsigned field)
{
	g_autofree char *state = read_state(pid);
	g_auto(GStrv) fields = g_strsplit(state ?: "", " ", 0);

	return g_strv_length(fields) > field ? strtoull(fields[field], NULL, 10) : 0;
}

uint64_t process_start_time(pid_t pid)
{
	return read_field(pid, START_TIME_FIELD);
}

uint64_t process_start_stack(pid_t pid)
{
	return read_field(pid, START_STACK_FIELD);
}

/* Signal 0 only asks whether a thread exists. A process's first thread stays on as a zombie. */
bool thread_has_exited(pid_t thread)
{
	if (syscall(SYS_tgkill, thread, thread, 0) < 0)
		return kill(thread, 0) < 0 && errno == ESRCH;

	g_autofree char *state = read_state(thread);
	return state && *state == 'Z';
}

static uint64_t signal_set(const char *status, const char *key)
{
	const char *line = status ? strstr(status, key) : NULL;

	return line ? strtoull(line + strlen(key), NULL, 16) : 0;
}

bool thread_is_told_to_stop(pid_t thread)
{
	const uint64_t never_fatal = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) |
				     SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |
				     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) |
				     SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU);
	g_autofree char *status = process_read(thread, "status");
	uint64_t pending = signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:");
	uint64_t unheard = signal_set(status, "\nSigBlk:") | signal_set(status, "\nSigIgn:");
	uint64_t handled =
		signal_set(status, "\nSigCgt:") & ~(SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM));

	return pending & ~(unheard | handled | never_fatal);
}

dev_t process_foreground_terminal(pid_t pid)
{
	g_autofree char *state = read_state(pid);
	g_auto(GStrv) fields = g_strsplit(state ?: "", " ", 0);

	if (g_strv_length(fields) <= FOREGROUND_GROUP_FIELD ||
	    !g_str_equal(fields[GROUP_FIELD], fields[FOREGROUND_GROUP_FIELD]))
		return 0;
	return (uint32_t)strtol(fields[TERMINAL_FIELD], NULL, 10);
}

static bool has_memory(pid_t thread)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/exe", thread);
	char first;

	return readlink(link, &first, sizeof(first)) > 0;
}

/*
 * /proc shows a process's memory and root through its first thread, so not once that has left.
 * Every other thread has an unlisted folder there that shows them too.
 */
static pid_t live_thread(pid_t pid)
{
	if (has_memory(pid))
		return pid;

	g_autoptr(GArray) threads = process_threads(pid);
	for (unsigned i = 0; i < threads->len; i++)
		if (has_memory(g_array_index(threads, pid_t, i)))
			return g_array_index(threads, pid_t, i);
	return pid;
}

/* A thread may exit just as it is asked. Each call gives another, for as long as that happens. */
struct attempts {
	pid_t pid;
	pid_t thread;
	unsigned count;
};

static bool next_attempt(struct attempts *attempts)
{
	pid_t failed = attempts->thread;

	attempts->thread = live_thread(attempts->pid);
	return attempts->thread != failed && attempts->count++ < MOST_THREADS_TRIED;
}

char *process_program(pid_t pid)
{
	char *path = NULL;

	for (struct attempts attempts = {.pid = pid}; !path && next_attempt(&attempts);) {
		g_autofree char *link = g_strdup_printf("/proc/%d/exe", attempts.thread);

		path = g_file_read_link(link, NULL);
	}
	if (path)
		mapping_trim_path(path);
	return path;
}

char *process_root(pid_t pid)
{
	return g_strdup_printf("/proc/%d/root", live_thread(pid));
}

int process_open(pid_t pid, const char *file, int flags)
{
	int opened = -1;

	for (struct attempts attempts = {.pid = pid}; opened < 0 && next_attempt(&attempts);) {
		g_autofree char *path = g_strdup_printf("/proc/%d/%s", attempts.thread, file);

		opened = open(path, flags | O_CLOEXEC);
	}
	return opened;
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
static bool parse_mapping(char *line, enum mappings which, struct mapping *mapping)
{
	mapping->start = strtoull(line, &line, 16);
	mapping->end = strtoull(line + 1, &line, 16);
	if (which == MAPPINGS_OF_CODE && line[3] != 'x')
		return false;
	g_strlcpy(mapping->permissions, line + 1, sizeof(mapping->permissions));
	mapping->offset = strtoull(line + strlen(" r-xp"), &line, 16);
	unsigned major = strtoul(line, &line, 16);
	unsigned minor = strtoul(line + 1, &line, 16);
	mapping->device = makedev(major, minor);
	mapping->inode = strtoull(line, &line, 10);
	mapping->path = g_strdup(line + strspn(line, " "));
	mapping_trim_path(mapping->path);
	return true;
}

static char *read_maps(pid_t pid)
{
	for (struct attempts attempts = {.pid = pid}; next_attempt(&attempts);) {
		g_autofree char *text = process_read(attempts.thread, "maps");

		if (text && *text)
			return g_steal_pointer(&text);
	}
	return NULL;
}

GArray *process_mappings(pid_t pid, enum mappings which)
{
	GArray *mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
	g_autofree char *text = read_maps(pid);
	char *rest = text;

	g_array_set_clear_func(mappings, (GDestroyNotify)mapping_clear);
	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		struct mapping mapping;

		if (parse_mapping(line, which, &mapping))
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
	g_autofree char *file =
		g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
	owned_fd link = process_open(pid, file, O_PATH);

	return reopen_regular(link);
}

#include "fs/system/scope.h"

#include "fs/system/kernel_error.h"
#include "fs/system/process.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#define MOST_PASSES 16

static void scope_clear(struct scope *scope)
{
	g_free(scope->text);
	owned_close(&scope->handle);
	g_clear_pointer(&scope->earlier_children, g_hash_table_unref);
}

struct scope *scope_ref(struct scope *scope)
{
	return g_atomic_rc_box_acquire(scope);
}

void scope_unref(struct scope *scope)
{
	g_atomic_rc_box_release_full(scope, (GDestroyNotify)scope_clear);
}

static bool open_process(struct scope *scope, const char *number, GError **error)
{
	guint64 pid;

	if (!g_ascii_string_to_unsigned(number, 10, 1, G_MAXINT, &pid, NULL))
		return refuse(error, EINVAL, "\"%s\" is not a process id; write, say, \"pid 1234\"",
			      number);
	scope->pid = (pid_t)pid;
	scope->text = g_strdup_printf("pid %d", scope->pid);
	scope->handle = (int)syscall(SYS_pidfd_open, scope->pid, 0);
	if (scope->handle < 0 && errno != ESRCH && errno != EINVAL && errno != ENOENT)
		return refuse_from_kernel(error, errno, "watch process %d", scope->pid);
	if (scope->handle < 0 || scope_has_ended(scope))
		return refuse(error, ENOENT,
			      "there is no process %d; pid/ lists them (a thread's id will not do)",
			      scope->pid);

	g_autoptr(GArray) all = process_all();
	scope->earlier_children = g_hash_table_new(NULL, NULL);
	for (unsigned i = 0; i < all->len; i++) {
		pid_t other = g_array_index(all, pid_t, i);

		if (process_parent(other) == scope->pid)
			g_hash_table_insert(scope->earlier_children, GINT_TO_POINTER(other),
					    GSIZE_TO_POINTER(process_start_time(other)));
	}
	return true;
}

/* Takes a folder's full path, or a cgroup's name as /proc/PID/cgroup gives it. */
static bool open_cgroup(struct scope *scope, const char *name, GError **error)
{
	static const char *const roots[] = {"/", "/sys/fs/cgroup/unified", "/sys/fs/cgroup",
					    "/sys/fs/cgroup/perf_event"};
	bool is_in_v1 = false;

	for (size_t i = 0; i < G_N_ELEMENTS(roots) && *name; i++) {
		g_autofree char *path = g_build_filename(roots[i], name, NULL);
		owned_fd folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		struct statfs about;

		if (folder < 0 || fstatfs(folder, &about) < 0)
			continue;
		if (about.f_type == CGROUP2_SUPER_MAGIC) {
			scope->handle = g_steal_fd(&folder);
			scope->text = g_strconcat("cgroup ", name, NULL);
			return true;
		}
		is_in_v1 |= about.f_type == CGROUP_SUPER_MAGIC;
	}
	if (is_in_v1)
		return refuse(
			error, EOPNOTSUPP,
			"\"%s\" is in a cgroup v1 hierarchy, and a scope needs cgroup v2; give "
			"the path after \"0::\" in /proc/PID/cgroup, or a pid",
			name);
	return refuse(error, *name ? ENOENT : EINVAL,
		      "there is no cgroup \"%s\"; give a folder under /sys/fs/cgroup, or the path "
		      "in /proc/PID/cgroup",
		      name);
}

bool scope_parse(const char *line, struct scope **result, GError **error)
{
	g_autofree char *keyword = g_strstrip(g_strdup(line));

	*result = NULL;
	if (!*keyword)
		return true;

	char *rest = keyword + strcspn(keyword, " \t");
	if (*rest)
		*rest++ = '\0';
	g_strchug(rest);

	owned(scope) scope = g_atomic_rc_box_new0(struct scope);
	scope->handle = -1;
	if (g_ascii_strcasecmp(keyword, "pid") == 0) {
		if (!open_process(scope, rest, error))
			return false;
	} else if (g_ascii_strcasecmp(keyword, "cgroup") == 0) {
		if (!open_cgroup(scope, rest, error))
			return false;
	} else {
		return refuse(error, EINVAL,
			      "\"%s\" is no kind of scope; write \"pid N\", \"cgroup PATH\" or a "
			      "blank line",
			      keyword);
	}
	*result = g_steal_pointer(&scope);
	return true;
}

static bool is_earlier_child(const struct scope *scope, pid_t pid)
{
	gpointer start;

	return g_hash_table_lookup_extended(scope->earlier_children, GINT_TO_POINTER(pid), NULL,
					    &start) &&
	       GPOINTER_TO_SIZE(start) == process_start_time(pid);
}

GArray *scope_processes(const struct scope *scope)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(pid_t));

	if (scope_has_ended(scope))
		return found;

	g_autoptr(GArray) all = process_all();
	g_autofree pid_t *parents = g_new(pid_t, all->len);
	for (unsigned i = 0; i < all->len; i++)
		parents[i] = process_parent(g_array_index(all, pid_t, i));

	g_array_append_val(found, scope->pid);
	for (unsigned next = 0; next < found->len && found->len <= all->len; next++) {
		for (unsigned i = 0; i < all->len; i++) {
			pid_t child = g_array_index(all, pid_t, i);

			if (parents[i] == g_array_index(found, pid_t, next) &&
			    !is_earlier_child(scope, child))
				g_array_append_val(found, child);
		}
	}
	return found;
}

/* Without one, /proc would look empty and threads would be left out without a word. */
static bool has_spare_descriptor(GError **error)
{
	owned_fd spare = open("/proc", O_PATH | O_CLOEXEC);

	return spare >= 0 || refuse_from_kernel(error, errno, "list the threads in scope");
}

bool scope_check_alive(const struct scope *scope, GError **error)
{
	return !scope_has_ended(scope) ||
	       refuse(error, ENOENT,
		      "process %d has ended; write another scope, or a blank line for all",
		      scope->pid);
}

GArray *scope_list(const struct scope *scope, GError **error)
{
	return scope_check_alive(scope, error) && has_spare_descriptor(error)
		       ? scope_processes(scope)
		       : NULL;
}

static bool visit_new_threads(const struct scope *scope, GHashTable *visited, thread_visitor *visit,
			      void *data, GError **error)
{
	g_autoptr(GArray) processes = scope_list(scope, error);

	for (unsigned i = 0; processes && i < processes->len; i++) {
		if (!has_spare_descriptor(error))
			return false;

		g_autoptr(GArray) threads = process_threads(g_array_index(processes, pid_t, i));
		for (unsigned j = 0; j < threads->len; j++) {
			pid_t thread = g_array_index(threads, pid_t, j);

			if (g_hash_table_add(visited, GINT_TO_POINTER(thread)) &&
			    !visit(data, thread, error))
				return false;
		}
	}
	return processes;
}

bool scope_visit_threads(const struct scope *scope, thread_visitor *visit, void *data,
			 GError **error)
{
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);

	for (int pass = 0; pass < MOST_PASSES; pass++) {
		unsigned before = g_hash_table_size(visited);

		if (!visit_new_threads(scope, visited, visit, data, error))
			return false;
		if (g_hash_table_size(visited) == before)
			break;
	}
	return true;
}

bool scope_has_ended(const struct scope *scope)
{
	struct pollfd exit = {.fd = scope->handle, .events = POLLIN};

	if (scope->pid)
		return poll(&exit, 1, 0) > 0;
	return faccessat(scope->handle, "cgroup.procs", F_OK, 0) < 0;
}

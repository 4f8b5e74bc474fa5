#include "fs/stack/tasks.h"

#include "fs/record/record.h"
#include "resolver/common/name.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

/* A thread still runs, and is traced, for a moment after the report of its exit. */
#define EXITS_REMEMBERED 256

struct mapped_file {
	char *key;
	char *path;
	uint64_t inode;
	struct target *target;
	bool was_tried;
	struct tasks *tasks;
};

struct mapped_range {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct mapped_file *file; /* a reference */
	uint64_t since;		  /* when it was mapped; 0 if /proc told of it */
};

struct address_space {
	GArray *ranges;		       /* struct mapped_range; a later one covers an earlier one */
	GHashTable *threads;	       /* the ids of those that have not exited */
	uint64_t since;		       /* it is known to have been its id's from then on, */
	uint64_t until;		       /* and up to then */
	struct address_space *earlier; /* the one that it has replaced, or NULL */
};

struct tasks {
	struct resolver *resolver;
	GHashTable *spaces; /* by process id */
	GHashTable *files;  /* by key; holds no reference */
	GQueue exited;	    /* process ids, oldest first */
	bool keeps_past;
	uint64_t change_time;
	uint64_t asked_time;
};

static void mapped_file_clear(struct mapped_file *file)
{
	g_hash_table_remove(file->tasks->files, file->key);
	g_clear_pointer(&file->target, target_unref);
	g_free(file->key);
	g_free(file->path);
}

static void range_clear(struct mapped_range *range)
{
	g_rc_box_release_full(range->file, (GDestroyNotify)mapped_file_clear);
}

static void space_free(struct address_space *space)
{
	g_array_unref(space->ranges);
	g_hash_table_unref(space->threads);
	g_clear_pointer(&space->earlier, space_free);
	g_free(space);
}

static struct address_space *find_space(struct tasks *tasks, pid_t pid)
{
	return g_hash_table_lookup(tasks->spaces, GINT_TO_POINTER(pid));
}

static struct address_space *add_space(struct tasks *tasks, pid_t pid)
{
	struct address_space *space = g_new0(struct address_space, 1);

	space->ranges = g_array_new(FALSE, FALSE, sizeof(struct mapped_range));
	g_array_set_clear_func(space->ranges, (GDestroyNotify)range_clear);
	space->threads = g_hash_table_new(NULL, NULL);
	space->since = tasks->change_time;
	space->until = TASKS_PRESENT;
	if (tasks->keeps_past && g_hash_table_steal_extended(tasks->spaces, GINT_TO_POINTER(pid),
							     NULL, (gpointer *)&space->earlier)) {
		space->earlier->until = tasks->change_time;
		g_clear_pointer(&space->earlier->earlier, space_free);
	}
	g_hash_table_insert(tasks->spaces, GINT_TO_POINTER(pid), space);
	return space;
}

static void add_thread(struct address_space *space, pid_t thread)
{
	g_hash_table_add(space->threads, GINT_TO_POINTER(thread));
}

static void add_range(struct tasks *tasks, struct address_space *space,
		      const struct mapping *mapping, uint64_t since)
{
	struct mapped_range range = {mapping->start, mapping->end, mapping->offset, NULL, since};
	g_autofree char *key = g_strdup_printf("%" PRIx64 " %" PRIx64 " %s", mapping->device,
					       mapping->inode, mapping->path);

	range.file = g_hash_table_lookup(tasks->files, key);
	if (range.file) {
		g_rc_box_acquire(range.file);
	} else {
		range.file = g_rc_box_new0(struct mapped_file);
		range.file->key = g_steal_pointer(&key);
		range.file->path = g_strdup(mapping->path);
		range.file->inode = mapping->inode;
		range.file->tasks = tasks;
		g_hash_table_insert(tasks->files, range.file->key, range.file);
	}
	for (unsigned i = space->ranges->len; i-- > 0;) {
		const struct mapped_range *old =
			&g_array_index(space->ranges, struct mapped_range, i);

		if (old->start >= range.start && old->end <= range.end)
			g_array_remove_index(space->ranges, i);
	}
	g_array_append_val(space->ranges, range);
}

static void read_process(struct tasks *tasks, pid_t pid)
{
	g_autoptr(GArray) threads = process_threads(pid);

	if (!threads->len)
		return;

	struct address_space *space = add_space(tasks, pid);
	g_autoptr(GArray) mappings = process_mappings(pid, MAPPINGS_OF_CODE);
	for (unsigned i = 0; i < mappings->len; i++)
		add_range(tasks, space, &g_array_index(mappings, struct mapping, i), 0);
	space->since = record_clock();
	for (unsigned i = 0; i < threads->len; i++)
		add_thread(space, g_array_index(threads, pid_t, i));
}

/* Overlay and btrfs give stat another device than they give the kernel's list of mappings. */
static int open_if_same(const char *root, const struct mapped_file *file)
{
	g_autofree char *path = g_strconcat(root, file->path, NULL);
	owned_fd link = open(path, O_PATH | O_CLOEXEC);
	struct stat about;

	if (link < 0 || fstat(link, &about) < 0 || (uint32_t)about.st_ino != (uint32_t)file->inode)
		return -1;
	return reopen_regular(link);
}

static void open_target(struct tasks *tasks, pid_t pid, const struct mapped_range *range)
{
	struct mapped_file *file = range->file;
	struct mapping mapping = {.start = range->start, .end = range->end};
	struct stat about;

	if (file->was_tried || !file->inode)
		return;
	file->was_tried = true;

	/* The process may have gone on to map something else there, or be gone. */
	g_autofree char *root = process_root(pid);
	owned_fd mapped = mapping_open(pid, &mapping);
	bool is_same = mapped >= 0 && fstat(mapped, &about) == 0 &&
		       (uint32_t)about.st_ino == (uint32_t)file->inode;
	owned_fd found = is_same ? g_steal_fd(&mapped) : open_if_same(root, file);
	if (found < 0)
		found = open_if_same("", file);
	if (found >= 0)
		file->target = resolver_program(tasks->resolver, found, file->path, NULL, NULL);
}

struct tasks *tasks_new(struct resolver *resolver, const GArray *processes, bool keeps_past)
{
	struct tasks *tasks = g_new0(struct tasks, 1);
	g_autoptr(GArray) all = processes ? NULL : process_all();
	const GArray *pids = processes ? processes : all;

	tasks->resolver = resolver;
	tasks->keeps_past = keeps_past;
	tasks->asked_time = TASKS_PRESENT;
	tasks->spaces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)space_free);
	tasks->files = g_hash_table_new(g_str_hash, g_str_equal);
	for (unsigned i = 0; i < pids->len; i++) {
		pid_t pid = g_array_index(pids, pid_t, i);

		read_process(tasks, pid);

		/* A chosen process's files may be out of reach once it has gone. */
		const struct address_space *space = processes ? find_space(tasks, pid) : NULL;
		for (unsigned j = 0; space && j < space->ranges->len; j++)
			open_target(tasks, pid,
				    &g_array_index(space->ranges, struct mapped_range, j));
	}
	return tasks;
}

void tasks_forget(struct tasks *tasks)
{
	g_hash_table_remove_all(tasks->spaces);
	g_queue_clear(&tasks->exited);
}

void tasks_free(struct tasks *tasks)
{
	tasks_forget(tasks);
	g_hash_table_unref(tasks->spaces);
	g_hash_table_unref(tasks->files);
	g_free(tasks);
}

void tasks_set_time(struct tasks *tasks, uint64_t time)
{
	tasks->change_time = time;
}

void tasks_fork(struct tasks *tasks, pid_t parent, pid_t pid)
{
	const struct address_space *original = parent == pid ? NULL : find_space(tasks, parent);

	if (!original) {
		g_hash_table_remove(tasks->spaces, GINT_TO_POINTER(pid));
		return;
	}

	struct address_space *space = add_space(tasks, pid);
	space->since = MAX(space->since, original->since);
	add_thread(space, pid);
	g_array_append_vals(space->ranges, original->ranges->data, original->ranges->len);
	for (unsigned i = 0; i < space->ranges->len; i++)
		g_rc_box_acquire(g_array_index(space->ranges, struct mapped_range, i).file);
}

void tasks_add_thread(struct tasks *tasks, pid_t pid, pid_t thread)
{
	struct address_space *space = find_space(tasks, pid);

	if (space)
		add_thread(space, thread);
}

/* Whichever thread made the call is now the only one, and has the process's id. */
void tasks_exec(struct tasks *tasks, pid_t pid)
{
	add_thread(add_space(tasks, pid), pid);
}

void tasks_exit(struct tasks *tasks, pid_t pid, pid_t thread)
{
	const struct address_space *space = find_space(tasks, pid);

	if (!space || !g_hash_table_remove(space->threads, GINT_TO_POINTER(thread)) ||
	    g_hash_table_size(space->threads))
		return;
	g_queue_push_tail(&tasks->exited, GINT_TO_POINTER(pid));
	if (tasks->exited.length <= EXITS_REMEMBERED)
		return;

	/* Its id may be a living process's by now. */
	pid_t oldest = GPOINTER_TO_INT(g_queue_pop_head(&tasks->exited));
	space = find_space(tasks, oldest);
	if (space && !g_hash_table_size(space->threads))
		g_hash_table_remove(tasks->spaces, GINT_TO_POINTER(oldest));
}

void tasks_map(struct tasks *tasks, pid_t pid, const struct mapping *mapping)
{
	struct address_space *space = find_space(tasks, pid);

	if (space)
		add_range(tasks, space, mapping, tasks->change_time);
}

void tasks_look_back(struct tasks *tasks, uint64_t time)
{
	tasks->asked_time = time;
}

static const struct address_space *asked_space(struct tasks *tasks, pid_t pid)
{
	if (pid && !find_space(tasks, pid))
		read_process(tasks, pid);

	const struct address_space *space = find_space(tasks, pid);
	while (space && (tasks->asked_time < space->since || tasks->asked_time > space->until))
		space = space->earlier;
	return space;
}

static const struct mapped_range *find_range(struct tasks *tasks, pid_t pid, uint64_t address)
{
	const struct address_space *space = asked_space(tasks, pid);

	for (unsigned i = space ? space->ranges->len : 0; i-- > 0;) {
		const struct mapped_range *range =
			&g_array_index(space->ranges, struct mapped_range, i);

		if (address >= range->start && address < range->end)
			return range->since <= tasks->asked_time ? range : NULL;
	}
	return NULL;
}

bool tasks_maps_at(struct tasks *tasks, pid_t pid, uint64_t address, const char *path)
{
	const struct mapped_range *range = find_range(tasks, pid, address);

	return range && strcmp(range->file->path, path) == 0;
}

uint64_t tasks_identify(struct tasks *tasks, pid_t pid, uint64_t address)
{
	const struct mapped_range *range = find_range(tasks, pid, address);

	if (!range)
		return 0;

	uint64_t offset = range->file->inode ? address - range->start + range->offset : 0;
	return (((uint64_t)g_str_hash(range->file->key) << 32) + offset) | UINT64_C(1) << 63;
}

/* Returns the offset in the function or the file. */
static uint64_t name_in_range(struct tasks *tasks, pid_t pid, const struct mapped_range *range,
			      uint64_t address, GString *name)
{
	uint64_t in_file = address - range->start + range->offset, in_function;

	open_target(tasks, pid, range);

	struct target *target = range->file->target;
	const char *function = target ? target_symbolize(target, in_file, &in_function) : NULL;
	if (function) {
		g_string_append(name, function);
		return in_function;
	}

	g_autofree char *base = g_path_get_basename(range->file->path);
	g_autofree char *escaped = name_escape(*range->file->path ? base : "anon");
	g_string_append_printf(name, *escaped == '[' ? "%s" : "[%s]", escaped);
	return in_file;
}

void tasks_name_address(struct tasks *tasks, pid_t pid, uint64_t address, GString *name)
{
	const struct mapped_range *range = find_range(tasks, pid, address);

	if (range)
		name_in_range(tasks, pid, range, address, name);
	else
		g_string_append(name, "[unknown]");
}

bool tasks_locate(struct tasks *tasks, pid_t pid, uint64_t address, GString *name, uint64_t *offset)
{
	const struct mapped_range *range = find_range(tasks, pid, address);

	if (!range || !range->file->inode)
		return false;
	*offset = name_in_range(tasks, pid, range, address, name);
	return true;
}

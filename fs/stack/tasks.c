#include "fs/stack/tasks.h"

#include "fs/record/record.h"
#include "fs/stack/mapped_file.h"
#include "fs/stack/unwind.h"

/* A thread still runs, and is traced, for a moment after the report of its exit. */
#define EXITS_REMEMBERED 256

#define SMALLEST_PAGE 4096

struct mapped_range {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct mapped_file *file; /* a reference */
	uint64_t since;		  /* when it was mapped; 0 if /proc told of it */
};

struct address_space {
	GArray *ranges;	     /* struct mapped_range; a later one covers an earlier one */
	GHashTable *threads; /* the ids of those that have not exited */
	uint64_t since;	     /* it is known to have been its id's from then on, */
	uint64_t until;	     /* and up to then */
	uint64_t version;    /* no other has had it, and a new range changes it */
	uint64_t changed_at;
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
	uint64_t versions;
};

static void range_clear(struct mapped_range *range)
{
	mapped_file_unref(range->file);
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
	space->version = ++tasks->versions;
	space->changed_at = tasks->change_time;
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
	struct mapped_range range = {mapping->start, mapping->end, mapping->offset,
				     mapped_file_get(tasks->files, mapping), since};

	for (unsigned i = space->ranges->len; i-- > 0;) {
		const struct mapped_range *old =
			&g_array_index(space->ranges, struct mapped_range, i);

		if (old->start >= range.start && old->end <= range.end)
			g_array_remove_index(space->ranges, i);
	}
	g_array_append_val(space->ranges, range);
	space->version = ++tasks->versions;
	space->changed_at = tasks->change_time;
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

static void open_target(struct tasks *tasks, pid_t pid, const struct mapped_range *range)
{
	if (!range->file->was_tried)
		mapped_file_open(range->file, tasks->resolver, pid,
				 &(struct mapping){.start = range->start, .end = range->end});
}

void tasks_open_files(struct tasks *tasks, const GArray *processes)
{
	for (unsigned i = 0; processes && i < processes->len; i++) {
		pid_t pid = g_array_index(processes, pid_t, i);
		const struct address_space *space = find_space(tasks, pid);

		for (unsigned j = 0; space && j < space->ranges->len; j++)
			open_target(tasks, pid,
				    &g_array_index(space->ranges, struct mapped_range, j));
	}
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
	for (unsigned i = 0; i < pids->len; i++)
		read_process(tasks, g_array_index(pids, pid_t, i));
	tasks_open_files(tasks, processes);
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
		mapped_file_ref(g_array_index(space->ranges, struct mapped_range, i).file);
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
	const struct address_space *space = find_space(tasks, pid);

	if (pid && !space) {
		read_process(tasks, pid);
		space = find_space(tasks, pid);
	}
	while (space && (tasks->asked_time < space->since || tasks->asked_time > space->until))
		space = space->earlier;
	return space;
}

uint64_t tasks_version(struct tasks *tasks, pid_t pid)
{
	const struct address_space *space = asked_space(tasks, pid);

	return space && space->changed_at <= tasks->asked_time ? space->version : 0;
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

static uint64_t offset_of(const struct mapped_range *range, uint64_t address)
{
	return address - range->start + (range->file->inode ? range->offset : 0);
}

/* It begins a mapping at the very top of the addresses, which can have more bits than a frame
 * keeps. */
bool tasks_is_trampoline(struct tasks *tasks, pid_t pid, uint64_t address)
{
	const struct address_space *space =
		address % SMALLEST_PAGE ? NULL : asked_space(tasks, pid);

	for (unsigned i = 0; space && i < space->ranges->len; i++) {
		const struct mapped_range *range =
			&g_array_index(space->ranges, struct mapped_range, i);

		if ((range->start & unwind_address_bits(sizeof(address))) == address &&
		    strcmp(range->file->path, "[uprobes]") == 0)
			return true;
	}
	return false;
}

uint64_t tasks_identify(struct tasks *tasks, pid_t pid, uint64_t address)
{
	const struct mapped_range *range = find_range(tasks, pid, address);

	if (!range)
		return 0;

	uint64_t offset =
		range->file->inode || range->file->is_vdso ? offset_of(range, address) : 0;
	return (((uint64_t)g_str_hash(range->file->key) << 32) + offset) | UINT64_C(1) << 63;
}

/* Makes the address an offset in that file. */
static struct mapped_file *file_at(struct tasks *tasks, pid_t pid, uint64_t *address)
{
	const struct mapped_range *range = find_range(tasks, pid, *address);

	if (!range)
		return NULL;
	open_target(tasks, pid, range);
	*address = offset_of(range, *address);
	return range->file;
}

const struct unwind_rule *tasks_unwind_rule(struct tasks *tasks, pid_t pid, uint64_t address)
{
	const struct mapped_file *file = file_at(tasks, pid, &address);

	return mapped_file_rule(file, address);
}

const char *tasks_name_frame(struct tasks *tasks, pid_t pid, uint64_t address)
{
	struct mapped_file *file = file_at(tasks, pid, &address);

	return file ? mapped_file_frame(file, address) : "[unknown]";
}

bool tasks_locate(struct tasks *tasks, pid_t pid, uint64_t address, GString *name, uint64_t *offset)
{
	const struct mapped_file *file = file_at(tasks, pid, &address);

	if (!file || !file->inode)
		return false;
	*offset = mapped_file_locate(file, address, name);
	return true;
}

#include "fs/engine/task/cgroup_layout.h"

#include "fs/engine/scope/kernel_reader.h"
#include "resolver/common/file.h"

/* How far into each structure the trial looks, in words. */
#define SET_WORDS 32
#define CGROUP_WORDS 128
#define NODE_WORDS 32

#define LARGEST_CGROUP_FILE 65536

struct cgroup_trial {
	struct kernel_reader *reader;
	struct cgroup_layout *layout;
	GStrv names; /* of this thread's path, outermost first */
};

/* A kernel lists the unified hierarchy once it has been mounted. Until then it has only a root. */
static GStrv own_names(GError **error)
{
	const char *path = "/proc/thread-self/cgroup";
	g_autofree char *text = file_read(path, LARGEST_CGROUP_FILE, NULL);
	const char *own = "";
	char *rest = text;

	if (!text) {
		refuse(error, EOPNOTSUPP, "cannot read %s; $cgroup needs CONFIG_CGROUPS", path);
		return NULL;
	}
	for (const char *line; (line = next_line(&rest));)
		if (g_str_has_prefix(line, "0::/"))
			own = line + strlen("0::/");
	if (strcmp(own, "..") != 0 && !g_str_has_prefix(own, "../"))
		return g_strsplit(own, "/", -1);
	refuse(error, EOPNOTSUPP,
	       "probefs is outside the root of its cgroup namespace, so it cannot tell paths for "
	       "$cgroup; move it into a cgroup of that namespace");
	return NULL;
}

/* A read of more than the name could run into a page that is not there. */
static bool is_named(struct kernel_reader *reader, uint64_t address, const char *name)
{
	unsigned skipped = address % KERNEL_WORD;
	size_t size = MIN(strlen(name) + 1, (MOST_WORDS_READ - 1) * sizeof(uint64_t));
	uint64_t words[MOST_WORDS_READ];

	kernel_read_words(reader, address - skipped, words,
			  (skipped + size + KERNEL_WORD - 1) / KERNEL_WORD);
	return address && memcmp((char *)words + skipped, name, size) == 0;
}

/* The root is in no tree, so its struct rb_node is its own parent and has no children. */
static bool is_root(const struct cgroup_trial *trial, uint64_t node)
{
	uint64_t place = node + trial->layout->link + sizeof(struct node_link);
	uint64_t words[3];

	kernel_read_words(trial->reader, place, words, G_N_ELEMENTS(words));
	return words[0] == place && !words[1] && !words[2];
}

/* Whether `link` leads from the node through this thread's path, and on to a root. */
static bool leads_to_root(const struct cgroup_trial *trial, uint64_t node)
{
	struct cgroup_layout *layout = trial->layout;
	unsigned depth = g_strv_length(trial->names);

	for (layout->root_count = 0; layout->root_count < G_N_ELEMENTS(layout->roots);) {
		uint64_t words[2];

		kernel_read_words(trial->reader, node + layout->link, words, G_N_ELEMENTS(words));

		struct node_link link = {words[0], words[1]};
		if (!depth)
			layout->roots[layout->root_count++] = node;
		else if (!is_named(trial->reader, link.name, trial->names[--depth]))
			return false;
		if (!kernel_is_pointer(trial->reader, link.parent))
			return layout->root_count && !link.parent && is_root(trial, node);
		node = link.parent;
	}
	return false;
}

/* A cgroup's node points back to it. */
static bool is_node_of(const struct cgroup_trial *trial, uint64_t node, uint64_t cgroup)
{
	uint64_t words[NODE_WORDS];
	int back = 0;

	kernel_read_words(trial->reader, node, words, NODE_WORDS);
	while (back < NODE_WORDS && words[back] != cgroup)
		back++;
	for (int i = 0; back < NODE_WORDS && i < back; i++) {
		trial->layout->link = i * KERNEL_WORD;
		if (leads_to_root(trial, node))
			return true;
	}
	return false;
}

/* It begins with a pointer to itself. */
static bool is_own_cgroup(const struct cgroup_trial *trial, uint64_t cgroup)
{
	if (kernel_read_word(trial->reader, cgroup) != cgroup)
		return false;
	for (int i = 1; i < CGROUP_WORDS; i++) {
		int offset = trial->layout->way[2] = i * KERNEL_WORD;
		uint64_t node = kernel_read_word(trial->reader, cgroup + offset);

		if (kernel_is_pointer(trial->reader, node) && is_node_of(trial, node, cgroup))
			return true;
	}
	return false;
}

/*
 * A task reaches cgroups through its controllers too, which may be an ancestor's. Only in a struct
 * css_set does the pointer follow `dom_cset`, which leads to a set that is its own `dom_cset`.
 */
static bool is_own_set(const struct cgroup_trial *trial, uint64_t set)
{
	struct kernel_reader *reader = trial->reader;
	uint64_t words[SET_WORDS];

	kernel_read_words(reader, set, words, SET_WORDS);
	for (int i = 1; i < SET_WORDS; i++) {
		int offset = trial->layout->way[1] = i * KERNEL_WORD;
		uint64_t domain = words[i - 1];

		if (kernel_is_pointer(reader, domain) && kernel_is_pointer(reader, words[i]) &&
		    kernel_read_word(reader, domain + offset - KERNEL_WORD) == domain &&
		    is_own_cgroup(trial, words[i]))
			return true;
	}
	return false;
}

static bool find_layout(struct cgroup_layout *layout, GError **error)
{
	g_auto(GStrv) names = own_names(error);
	owned(kernel_reader) reader = names ? kernel_reader_new(error) : NULL;
	struct cgroup_trial trial = {reader, layout, names};

	if (!reader)
		return false;
	for (layout->way[0] = 0; layout->way[0] < LARGEST_TASK; layout->way[0] += KERNEL_WORD) {
		uint64_t set = kernel_read_task_pointer(reader, layout->way[0]);

		if (set && is_own_set(&trial, set))
			return true;
	}
	return kernel_reader_check(reader, error) &&
	       refuse(error, EOPNOTSUPP,
		      "cannot find where this kernel keeps a task's cgroup; please report its "
		      "version, and meanwhile use scope in place of $cgroup");
}

bool cgroup_layout_get(struct engine *engine, struct cgroup_layout *layout, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engine->lock);

	if (engine->cgroup_layout)
		*layout = *engine->cgroup_layout;
	else if (find_layout(layout, error))
		engine->cgroup_layout = g_memdup2(layout, sizeof(*layout));
	return engine->cgroup_layout;
}

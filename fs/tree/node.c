#include "fs/tree/node.h"

#include "fs/probe/janitor.h"
#include "fs/probe/probe.h"
#include "fs/tree/dir_cache.h"

#define BUSY_LOOKUPS 500
#define BLOCK_SIZE (256 << 10)

static struct node *node_new(struct tree *tree, const char *name, const struct node_kind *kind)
{
	struct node *node = g_malloc0(sizeof(*node) + strlen(name) + 1);

	node->tree = tree;
	node->kind = kind;
	node->references = 1;
	node->age.data = node;
	memcpy(node->name, name, strlen(name));
	return node;
}

struct node *node_new_root(struct tree *tree, const struct node_kind *kind)
{
	struct node *root = node_new(tree, "", kind);

	root->inode = FUSE_ROOT_ID;
	return root;
}

static void node_free(struct node *node)
{
	g_clear_pointer(&node->children, g_hash_table_unref);
	g_clear_pointer(&node->probe, probe_unref);
	g_free(node);
}

void node_free_all(struct tree *tree)
{
	for (GList *age; (age = g_queue_pop_head_link(&tree->nodes));)
		node_free(age->data);
	node_free(tree->root);
}

fuse_ino_t node_id(const struct node *node)
{
	return node->parent ? (uintptr_t)node : FUSE_ROOT_ID;
}

struct node *node_from_id(struct tree *tree, fuse_ino_t id)
{
	return id == FUSE_ROOT_ID ? tree->root : GSIZE_TO_POINTER(id);
}

uint64_t node_inode(const struct node *folder, const char *name)
{
	return ((folder->inode * 0x9e3779b97f4a7c15 + field_key(name)) >> 1) | 2;
}

char *node_path(const struct node *node, const char *name)
{
	GString *path = g_string_new(name);

	for (; node->parent; node = node->parent) {
		if (path->len)
			g_string_prepend_c(path, '/');
		g_string_prepend(path, node->name);
	}
	return g_string_free(path, FALSE);
}

void node_detach(struct node *node)
{
	struct node *folder = node->parent;

	if (!node->is_attached)
		return;
	node->is_attached = false;
	g_hash_table_remove(folder->children, node->name);
	if (!g_hash_table_size(folder->children))
		g_clear_pointer(&folder->children, g_hash_table_unref);
}

void node_unref(struct node *node, uint64_t count)
{
	while (node->parent && (node->references -= count) == 0) {
		struct node *folder = node->parent;

		node_detach(node);
		g_queue_unlink(&node->tree->nodes, &node->age);
		node_free(node);
		node = folder;
		count = 1;
	}
}

void node_drop(struct node *node)
{
	HOLD(node->tree);
	node_unref(node, 1);
}

void node_invalidate(const struct node *node)
{
	fuse_lowlevel_notify_inval_entry(node->tree->session, node_id(node->parent), node->name,
					 strlen(node->name));
}

static struct node *find_child(const struct node *folder, const char *name)
{
	return folder->children ? g_hash_table_lookup(folder->children, name) : NULL;
}

/* A folder is never older than what is in it, so a walk's own path is the last to be forgotten. */
static void rejuvenate(struct node *node)
{
	for (; node->parent; node = node->parent) {
		g_queue_unlink(&node->tree->nodes, &node->age);
		g_queue_push_tail_link(&node->tree->nodes, &node->age);
	}
}

struct node *node_attach(struct node *folder, const char *name, const struct child *child,
			 struct probe *probe)
{
	struct node *node = find_child(folder, name);

	if (node)
		node_detach(node);
	node = node_new(folder->tree, name, child->kind);
	node->variant = child->variant;
	node->is_fixed = child->name;
	node->parent = folder;
	node->probe = probe ? probe_ref(probe) : NULL;
	/* A probe made again in the same place is another file to `tail -F` and its like. */
	node->inode = node_inode(folder, name) + (probe ? probe->number : 0);
	node->is_attached = true;
	folder->references++;
	if (!folder->children)
		folder->children = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_insert(folder->children, node->name, node);
	g_queue_push_tail_link(&node->tree->nodes, &node->age);
	janitor_mind_nodes(node->tree->janitor);
	return node;
}

void node_pin(struct node *node)
{
	for (; node; node = node->parent)
		node->probes++;
}

void node_unpin(struct node *node)
{
	for (; node; node = node->parent)
		node->probes--;
}

/* Finds the child that holds a probe or is `child`; with `child`, makes it if need be. */
static struct node *take_child(struct node *folder, const char *name, const struct child *child)
{
	HOLD(folder->tree);
	struct node *node = find_child(folder, name);

	if (node && (node->probes || (child && node->kind == child->kind)))
		node->references++;
	else if (child)
		node = node_attach(folder, name, child, NULL);
	else
		return NULL;
	rejuvenate(node);
	return node;
}

const struct child *node_fixed_child(const struct node *folder, const char *name)
{
	for (const struct child *child = folder->kind->children; child && child->name; child++)
		if (strcmp(child->name, name) == 0)
			return child;
	return NULL;
}

struct node *node_lookup(struct node *folder, const char *name, GError **error)
{
	const struct node_kind *kind = folder->kind;
	struct node *node = take_child(folder, name, node_fixed_child(folder, name));
	struct child found = {0};

	if (!node && kind->lookup && kind->lookup(folder, name, &found, error))
		node = take_child(folder, name, &found);
	return node;
}

static bool is_busy(struct node *node)
{
	HOLD(node->tree);
	uint64_t now = record_clock();

	node->lookups_in_a_row =
		now - node->last_lookup < PAUSE_NS ? node->lookups_in_a_row + 1 : 0;
	node->last_lookup = now;
	return node->lookups_in_a_row > BUSY_LOOKUPS;
}

/*
 * Most names come and go with files, processes and probes, so the kernel must ask each time. But
 * `ls -l` walks the whole path three times for each of 50,000 names; such folders get a moment.
 */
static double name_lifetime(struct node *node)
{
	if (node->is_fixed)
		return FOREVER;
	if (!S_ISDIR(node->kind->mode) || node->probe)
		return 0;
	return dir_cache_is_swept(node->parent) || is_busy(node) ? MOMENT_NS / 1e9 : 0;
}

double node_attribute_lifetime(const struct node *node)
{
	return node->kind->measure ? 0 : FOREVER;
}

struct stat node_describe(struct node *node)
{
	struct stat about = {
		.st_ino = node->inode,
		.st_mode = node->kind->mode,
		.st_nlink = 1, /* on a folder, this tells `find` not to count its subfolders */
		.st_blksize = BLOCK_SIZE,
		.st_atim = node->tree->mounted,
		.st_mtim = node->tree->mounted,
		.st_ctim = node->tree->mounted,
	};

	if (node->kind->measure)
		node->kind->measure(node, &about);
	about.st_blocks = (about.st_size + 511) / 512; /* or `cp` and `grep` look for holes */
	return about;
}

struct fuse_entry_param node_entry(struct node *node)
{
	return (struct fuse_entry_param){
		.ino = node_id(node),
		.attr = node_describe(node),
		.attr_timeout = node_attribute_lifetime(node),
		.entry_timeout = name_lifetime(node),
	};
}

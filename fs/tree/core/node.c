#include "fs/tree/core/node.h"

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

static void free_nodes(GQueue *nodes)
{
	for (GList *age; (age = g_queue_pop_head_link(nodes));)
		node_free(age->data);
}

void node_free_all(struct tree *tree)
{
	free_nodes(&tree->nodes);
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

static uint64_t hash_name(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
	return hash;
}

uint64_t node_inode(const struct node *folder, const char *name)
{
	const struct timespec *mounted = &folder->tree->mounted;
	uint64_t salt = (uint64_t)mounted->tv_sec << 32 | mounted->tv_nsec;

	return (((folder->inode + salt) * 0x9e3779b97f4a7c15 + hash_name(name)) >> 1) | 2;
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

static void detach(struct node *node)
{
	struct node *folder = node->parent;

	if (!node->is_attached)
		return;
	node->is_attached = false;
	g_hash_table_remove(folder->children, node->name);
	if (!g_hash_table_size(folder->children))
		g_clear_pointer(&folder->children, g_hash_table_unref);
}

/* A node may be the last to hold a probe, whose history is not to be freed under the lock. */
void node_forget(struct node *node, uint64_t count)
{
	struct tree *tree = node->tree;
	GQueue unused = G_QUEUE_INIT;

	lock_take(&tree->lock);
	for (; node->parent && (node->references -= count) == 0; node = node->parent, count = 1) {
		detach(node);
		g_queue_unlink(&tree->nodes, &node->age);
		g_queue_push_tail_link(&unused, &node->age);
	}
	lock_release(&tree->lock);
	free_nodes(&unused);
}

void node_drop(struct node *node)
{
	node_forget(node, 1);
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
static void mark_used(struct node *node)
{
	for (; node->parent; node = node->parent) {
		g_queue_unlink(&node->tree->nodes, &node->age);
		g_queue_push_tail_link(&node->tree->nodes, &node->age);
	}
}

/* Makes a child in place of any other of that name, and returns a reference. */
static struct node *attach(struct node *folder, const char *name, const struct child *child)
{
	struct tree *tree = folder->tree;
	struct node *node = find_child(folder, name);

	if (node)
		detach(node);
	node = node_new(tree, name, child->kind);
	node->variant = child->variant;
	node->is_fixed = child->name;
	node->parent = folder;
	node->inode = node_inode(folder, name);
	node->is_attached = true;
	folder->references++;
	if (!folder->children)
		folder->children = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_insert(folder->children, node->name, node);
	g_queue_push_tail_link(&tree->nodes, &node->age);
	if (tree->nodes.length > MOST_NODES && ++tree->overflow % (EVICTIONS_PER_ROUND / 2) == 0)
		sem_post(&tree->eviction_rounds);
	return node;
}

struct node *node_attach_probe(struct node *folder, const char *name, const struct node_kind *kind,
			       struct probe *probe)
{
	uint64_t number = probe_number(probe);
	struct probe *reference = probe_ref(probe);
	HOLD(folder->tree);
	struct node *node = attach(folder, name, &(struct child){.kind = kind});

	node->probe = reference;
	/* A probe made again in the same place is another file to `tail -F` and its like. */
	node->inode += number;
	for (struct node *above = node; above; above = above->parent)
		above->probes++;
	node->references++;
	g_tree_insert(node->tree->probe_nodes, GSIZE_TO_POINTER(number), node);
	return node;
}

void node_detach_probe(struct node *node)
{
	uint64_t number = probe_number(node->probe);
	HOLD(node->tree);

	if (!g_tree_remove(node->tree->probe_nodes, GSIZE_TO_POINTER(number)))
		return;
	detach(node);
	for (struct node *above = node; above; above = above->parent)
		above->probes--;
	node->references--;
}

static struct node *referenced(struct node *node)
{
	if (node)
		node->references++;
	return node;
}

struct node *node_ref(struct node *node)
{
	HOLD(node->tree);
	return referenced(node);
}

struct node *node_of_probe(struct tree *tree, uint64_t number)
{
	HOLD(tree);
	return referenced(g_tree_lookup(tree->probe_nodes, GSIZE_TO_POINTER(number)));
}

struct node *node_of_oldest_probe(struct tree *tree)
{
	HOLD(tree);
	GTreeNode *first = g_tree_node_first(tree->probe_nodes);

	return first ? referenced(g_tree_node_value(first)) : NULL;
}

/* Finds the child that holds a probe or is `child`; with `child`, makes it if need be. */
static struct node *take_child(struct node *folder, const char *name, const struct child *child)
{
	HOLD(folder->tree);
	struct node *node = find_child(folder, name);

	if (node && (node->probes || (child && node->kind == child->kind)))
		node->references++;
	else if (child)
		node = attach(folder, name, child);
	else
		return NULL;
	mark_used(node);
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

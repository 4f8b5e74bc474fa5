#include "fs/tree/probes/probe_links.h"

#include "fs/tree/core/listing.h"
#include "fs/tree/probes/probe_node.h"

/* The own node of the probe that a link names, as a reference; or NULL. */
static struct node *numbered_node(struct tree *tree, const char *name)
{
	guint64 number;

	if (*name == '0' || !g_ascii_string_to_unsigned(name, 10, 1, G_MAXUINT64, &number, NULL))
		return NULL;
	return node_of_probe(tree, number);
}

static char *number_readlink(struct node *node, GError **error)
{
	owned(node) own = numbered_node(node->tree, node->name);

	if (!own) {
		refuse(error, ENOENT, "this probe has been removed");
		return NULL;
	}

	g_autofree char *path = node_path(own, NULL);
	return g_strconcat("../", path, NULL);
}

static bool number_remove(struct node *node, GError **error)
{
	owned(node) own = numbered_node(node->tree, node->name);

	if (!own)
		return true;
	remove_probe_node(own, error);
	/* Or the kernel would keep the probe's node, and with it the whole history. */
	node_invalidate(own);
	return true;
}

static const struct node_kind number_kind = {
	.mode = LINK_MODE,
	.readlink = number_readlink,
	.remove = number_remove,
};

static bool probes_lookup(struct node *folder, const char *name, struct child *child,
			  G_GNUC_UNUSED GError **error)
{
	owned(node) own = numbered_node(folder->tree, name);

	child->kind = &number_kind;
	return own;
}

static bool probes_list(struct node *folder, struct listing *listing, G_GNUC_UNUSED GError **error)
{
	HOLD(folder->tree);

	for (GTreeNode *each = g_tree_node_first(folder->tree->probe_nodes); each;
	     each = g_tree_node_next(each)) {
		g_autofree char *name =
			g_strdup_printf("%zu", GPOINTER_TO_SIZE(g_tree_node_key(each)));

		listing_add(listing, name, LINK_MODE);
	}
	return true;
}

const struct node_kind probes_kind = {
	.mode = FOLDER_MODE,
	.lookup = probes_lookup,
	.list = probes_list,
};

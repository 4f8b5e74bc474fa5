/* probes/: a symlink to each installed probe, by its number. */
#include "fs/probe/probe.h"
#include "fs/tree/kinds.h"

#include <inttypes.h>

static struct probe *numbered_probe(struct tree *tree, const char *name)
{
	HOLD(tree);
	guint64 number;

	if (*name == '0' || !g_ascii_string_to_unsigned(name, 10, 1, G_MAXUINT64, &number, NULL))
		return NULL;

	struct probe *probe = probe_by_number(tree, number);
	return probe && probe->node ? probe_ref(probe) : NULL;
}

static char *number_readlink(struct node *node, GError **error)
{
	owned(probe) probe = numbered_probe(node->tree, node->name);

	if (!probe) {
		refuse(error, ENOENT, "this probe has been removed");
		return NULL;
	}
	return g_strconcat("../", probe->path, NULL);
}

/* The probe's own node, as a reference; NULL once it has been removed. */
static struct node *node_of(const struct probe *probe)
{
	HOLD(probe->tree);

	if (probe->node)
		probe->node->references++;
	return probe->node;
}

static bool number_remove(struct node *node, G_GNUC_UNUSED GError **error)
{
	owned(probe) probe = numbered_probe(node->tree, node->name);
	owned(node) own = probe ? node_of(probe) : NULL;

	if (!own)
		return true;
	probe_remove(probe);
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
	owned(probe) probe = numbered_probe(folder->tree, name);

	child->kind = &number_kind;
	return probe;
}

static bool probes_list(struct node *folder, struct listing *listing, G_GNUC_UNUSED GError **error)
{
	HOLD(folder->tree);

	for (unsigned i = 0; i < folder->tree->probes->len; i++) {
		const struct probe *probe = folder->tree->probes->pdata[i];
		g_autofree char *name = g_strdup_printf("%" PRIu64, probe->number);

		if (probe->node)
			listing_add(listing, name, LINK_MODE);
	}
	return true;
}

const struct node_kind probes_kind = {
	.mode = FOLDER_MODE,
	.lookup = probes_lookup,
	.list = probes_list,
};

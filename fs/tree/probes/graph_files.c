#include "fs/tree/probes/graph_files.h"

#include "fs/probe/trees.h"
#include "fs/tree/core/listing.h"
#include "fs/tree/core/text_file.h"
#include "fs/tree/probes/probe_node.h"
#include "fs/tree/probes/setting_file.h"

static bool trees_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	trees_print(node->parent->probe, text);
	return true;
}

static void measure_trees(struct node *node, struct stat *about)
{
	struct text_digest digest = trees_measure(node->parent->probe);

	text_measure_digest(node, digest.size, digest.hash, about);
}

static const struct node_kind trees_kind = {
	.mode = READ_ONLY_MODE,
	.text = trees_text,
	.measure = measure_trees,
	.remove = remove_nothing,
};

static const struct child graph_files[] = {
	{"follow", &setting_kind, SETTING_FOLLOW, false},
	{"tree", &trees_kind, 0, false},
};

static const struct child *find_file(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(graph_files); i++)
		if (strcmp(name, graph_files[i].name) == 0)
			return &graph_files[i];
	return NULL;
}

bool is_graph_file(const char *name)
{
	return find_file(name);
}

bool graph_files_lookup(struct node *folder, const char *name, struct child *child, GError **error)
{
	*child = *find_file(name);
	return probe_is_graph(folder->probe) ||
	       refuse(error, ENOENT, "only the point graph has %s; make that beside this one",
		      name);
}

void graph_files_list(const struct node *folder, struct listing *listing)
{
	for (size_t i = 0; probe_is_graph(folder->probe) && i < G_N_ELEMENTS(graph_files); i++)
		listing_add(listing, graph_files[i].name, S_IFREG);
}

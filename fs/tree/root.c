#include "fs/tree/root.h"

#include "fs/tree/core/dir_cache.h"
#include "fs/tree/core/errors.h"
#include "fs/tree/core/handle.h"
#include "fs/tree/help.h"
#include "fs/tree/point_path.h"
#include "fs/tree/probes/probe_links.h"
#include "fs/tree/probes/probe_node.h"
#include "fs/tree/probes/stream_nodes.h"
#include "fs/tree/status.h"
#include "fs/tree/targets/bin.h"
#include "fs/tree/targets/kernel.h"
#include "fs/tree/targets/pid.h"

static const struct child root_children[] = {
	{"kernel", &kernel_kind, 0, false},
	{"module", &groups_kind, GROUPING_MODULE, false},
	{"bin", &bin_folder_kind, 0, false},
	{"pid", &processes_kind, 0, false},
	{"tracepoint", &groups_kind, GROUPING_SYSTEM, false},
	{"timer", &timers_kind, 0, false},
	{"probes", &probes_kind, 0, false},
	{"events", &events_link_kind, 0, false},
	{"events.json", &events_link_kind, 0, false},
	{".events", &events_kind, ENCODING_TEXT, true},
	{".events.json", &events_kind, ENCODING_JSON, true},
	{"errors", &errors_kind, 0, false},
	{"status", &status_kind, 0, false},
	{"help", &help_kind, 0, false},
	{0},
};

static const struct node_kind root_kind = {.mode = FOLDER_MODE, .children = root_children};

static int compare_numbers(gconstpointer first, gconstpointer second)
{
	return (GPOINTER_TO_SIZE(first) > GPOINTER_TO_SIZE(second)) -
	       (GPOINTER_TO_SIZE(first) < GPOINTER_TO_SIZE(second));
}

struct tree *tree_new(struct probe_set *probes, struct parser_pool *parsers, bool explains)
{
	struct tree *tree = g_new(struct tree, 1);

	*tree = (struct tree){
		.explains = explains,
		.parsers = parsers,
		.resolver = parser_pool_resolver(parsers),
		.probes = probes,
		.lock = LOCK_INITIALIZER,
		.probe_nodes = g_tree_new(compare_numbers),
		.dir_cache = dir_cache_new(),
		.told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	sem_init(&tree->eviction_rounds, 0, 0);
	clock_gettime(CLOCK_REALTIME, &tree->mounted);
	tree->root = node_new_root(tree, &root_kind);
	probe_set_use_finder(probes, point_path_finder(tree));
	return tree;
}

void tree_remove_probes(struct tree *tree)
{
	for (struct node *node; (node = node_of_oldest_probe(tree)); node_drop(node))
		remove_probe_node(node, NULL);
}

void tree_free(struct tree *tree)
{
	/* The kernel says nothing of what was still open or cached when the mount ended. */
	while (tree->handles.head)
		handle_close(tree->handles.head->data);
	node_free_all(tree);
	g_tree_unref(tree->probe_nodes);
	dir_cache_free(tree->dir_cache);
	g_hash_table_unref(tree->told);
	g_queue_clear_full(&tree->errors, g_free);
	sem_destroy(&tree->eviction_rounds);
	g_free(tree->mount_point);
	g_free(tree);
}

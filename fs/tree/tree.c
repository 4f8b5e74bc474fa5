#include "fs/tree/tree.h"

#include "fs/probe/janitor.h"
#include "fs/probe/overhead.h"
#include "fs/probe/probe.h"
#include "fs/probe/pump.h"
#include "fs/probe/watcher.h"
#include "fs/tree/dir_cache.h"
#include "fs/tree/kinds.h"
#include "fs/tree/stream_file.h"

#define READERS_GRACE_MS 500

struct tree *tree_new(struct engine *engine, struct parser_pool *parsers,
		      const struct limits *limits, bool explains, GError **error)
{
	struct tree *tree = g_new(struct tree, 1);

	*tree = (struct tree){
		.limits = *limits,
		.explains = explains,
		.parsers = parsers,
		.resolver = parser_pool_resolver(parsers),
		.engine = engine,
		.lock = LOCK_INITIALIZER,
		.probes = g_ptr_array_new(),
		.dir_cache = dir_cache_new(),
	};
	clock_gettime(CLOCK_REALTIME, &tree->mounted);
	timeline_init(&tree->timeline, limits->history);
	tree->root = node_new_root(tree, &root_kind);
	tree->overhead = overhead_new(tree);
	tree->pump = pump_new(tree, error);
	tree->janitor = tree->pump ? janitor_new(tree, error) : NULL;
	tree->watcher = tree->janitor ? watcher_new(tree, error) : NULL;
	if (!tree->watcher)
		g_clear_pointer(&tree, tree_free);
	return tree;
}

static bool has_readers(struct tree *tree)
{
	HOLD(tree);
	return tree->reader_count;
}

void tree_close(struct tree *tree)
{
	lock_take(&tree->lock);
	tree->is_closing = true;
	lock_release(&tree->lock);
	engine_begin_shutdown(tree->engine);
	parser_pool_close(tree->parsers);

	g_autoptr(GPtrArray) probes = probes_copy(tree);
	for (unsigned i = 0; i < probes->len; i++)
		probe_remove(probes->pdata[i]);

	lock_take(&tree->lock);
	stream_files_wake(&tree->timeline.journal);
	lock_release(&tree->lock);
	for (int waited = 0; waited < READERS_GRACE_MS && has_readers(tree); waited++)
		g_usleep(1000);
}

void tree_free(struct tree *tree)
{
	/* The kernel says nothing of what was still open or cached when the mount ended. */
	while (tree->handles.head)
		handle_close(tree->handles.head->data);
	node_free_all(tree);
	g_clear_pointer(&tree->watcher, watcher_free);
	g_clear_pointer(&tree->janitor, janitor_free);
	g_clear_pointer(&tree->pump, pump_free);
	overhead_free(tree->overhead);
	timeline_destroy(&tree->timeline);
	g_ptr_array_unref(tree->probes);
	dir_cache_free(tree->dir_cache);
	g_queue_clear_full(&tree->errors, g_free);
	g_free(tree);
}

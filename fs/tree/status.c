#include "fs/tree/status.h"

#include "fs/engine/engine.h"
#include "fs/version.h"

static unsigned count_nodes(struct tree *tree)
{
	HOLD(tree);
	return tree->nodes.length;
}

static bool status_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	struct tree *tree = node->tree;
	const struct limits *limits = probe_set_limits(tree->probes);
	const struct engine *engine = probe_set_engine(tree->probes);

	g_string_append_printf(text, "version " PROBEFS_VERSION "\npid %d\nowner %08x\n", getpid(),
			       engine_owner(engine));
	parser_pool_status(tree->parsers, text);
	engine_describe(engine, text);
	resolver_status(tree->resolver, text);
	probe_set_describe(tree->probes, text);
	g_string_append_printf(text, "nodes %u\n", count_nodes(tree));
	if (limits->buffer)
		g_string_append_printf(text, "buffer %zu\n", limits->buffer);
	else
		g_string_append(text, "buffer auto\n");
	g_string_append_printf(text,
			       "history %zu\nmemory %zu\nmax_probes %zu\nmax_sites %zu\n"
			       "max_readers %zu\nmax_setting %zu\nmax_overhead %zu\nparse_time "
			       "%zu\nparse_memory %zu\n",
			       limits->history, limits->memory, limits->probes, limits->sites,
			       limits->readers, limits->setting, limits->overhead,
			       limits->parse.seconds, limits->parse.memory);
	return true;
}

const struct node_kind status_kind = {.mode = READ_ONLY_MODE, .text = status_text};

/* The `status` file. */
#include "fs/tree/kinds.h"
#include "fs/version.h"

static void describe_use(struct tree *tree, GString *text)
{
	HOLD(tree);

	g_string_append_printf(text, "probes %u\nreaders %zu\nmemory_used %zu\nnodes %u\n",
			       tree->probes->len, tree->reader_count,
			       engine_memory_used(tree->engine), tree->nodes.length);
}

static bool status_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	struct tree *tree = node->tree;
	const struct limits *limits = &tree->limits;

	g_string_append_printf(text, "version " PROBEFS_VERSION "\npid %d\nowner %08x\n", getpid(),
			       engine_owner(tree->engine));
	parser_pool_status(tree->parsers, text);
	engine_describe(tree->engine, text);
	resolver_status(tree->resolver, text);
	describe_use(tree, text);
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

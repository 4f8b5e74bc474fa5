/* The top of the tree, with probes/ and status. */
#include "fs/tree/kinds.h"
#include "fs/tree/probe.h"
#include "fs/version.h"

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

static bool number_remove(struct node *node, G_GNUC_UNUSED GError **error)
{
	owned(probe) probe = numbered_probe(node->tree, node->name);

	if (probe)
		probe_remove(probe);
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

static const struct node_kind probes_kind = {
	.mode = FOLDER_MODE,
	.lookup = probes_lookup,
	.list = probes_list,
};

static void describe_use(struct tree *tree, GString *text)
{
	HOLD(tree);

	g_string_append_printf(text, "probes %u\nreaders %zu\nmemory_used %zu\nnodes %u\n",
			       tree->probes->len, tree->reader_count,
			       tracer_memory_used(tree->tracer), tree->nodes.length);
}

static bool status_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	struct tree *tree = node->tree;
	const struct limits *limits = &tree->limits;

	g_string_append_printf(text, "version " PROBEFS_VERSION "\npid %d\nowner %08x\n", getpid(),
			       tree->tracer->tracefs->owner);
	parser_pool_status(tree->parsers, text);
	tracefs_describe(tree->tracer->tracefs, text);
	resolver_status(tree->resolver, text);
	describe_use(tree, text);
	if (limits->buffer)
		g_string_append_printf(text, "buffer %zu\n", limits->buffer);
	else
		g_string_append(text, "buffer auto\n");
	g_string_append_printf(
		text,
		"history %zu\nmemory %zu\nmax_probes %zu\nmax_sites %zu\n"
		"max_readers %zu\nmax_setting %zu\nparse_time %zu\nparse_memory %zu\n",
		limits->history, limits->memory, limits->probes, limits->sites, limits->readers,
		limits->setting, limits->parse.seconds, limits->parse.memory);
	return true;
}

static const struct node_kind status_kind = {.mode = READ_ONLY_MODE, .text = status_text};

static const struct child root_children[] = {
	{"kernel", &kernel_kind, 0, false},
	{"module", &modules_kind, 0, false},
	{"bin", &bin_folder_kind, 0, false},
	{"pid", &processes_kind, 0, false},
	{"tracepoint", &tracepoints_kind, 0, false},
	{"probes", &probes_kind, 0, false},
	{"events", &events_link_kind, 0, false},
	{"events.json", &events_link_kind, 0, false},
	{".events", &events_kind, ENCODING_TEXT, true},
	{".events.json", &events_kind, ENCODING_JSON, true},
	{"errors", &errors_kind, 0, false},
	{"status", &status_kind, 0, false},
	{0},
};

const struct node_kind root_kind = {.mode = FOLDER_MODE, .children = root_children};

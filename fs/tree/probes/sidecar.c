#include "fs/tree/probes/sidecar.h"

#include "fs/probe/report.h"
#include "fs/probe/settings.h"
#include "fs/tree/core/text_file.h"
#include "fs/tree/probes/probe_node.h"
#include "fs/tree/probes/stream_nodes.h"

/* The one-file probe that `name` stands beside, as a reference; or NULL. */
static struct node *probe_beside(struct node *folder, const char *name)
{
	g_autofree char *stem = g_strndup(name, strcspn(name, "."));
	owned(node) node = node_lookup(folder, stem, NULL);

	return node && node->kind == &probe_file_kind ? g_steal_pointer(&node) : NULL;
}

static void describe_args(const struct node *probe_node, GString *text)
{
	setting_show(probe_node->probe, SETTING_ARGS, text);
}

static void recall_stats(const struct node *probe_node, GString *text)
{
	report_last_stats(probe_node->probe, text);
}

static const struct {
	const char *suffix;
	void (*describe)(const struct node *probe_node, GString *text);
	void (*recall)(const struct node *probe_node, GString *text); /* for the size alone */
} sidecars[] = {{".args", describe_args, describe_args}, {".stats", describe_stats, recall_stats}};

static bool sidecar_text(struct node *node, GString *text, GError **error)
{
	owned(node) probe_node = probe_beside(node->parent, node->name);

	if (!probe_node)
		return refuse(error, ENOENT, "this probe has been removed");
	sidecars[node->variant].describe(probe_node, text);
	return true;
}

static void sidecar_measure(struct node *node, struct stat *about)
{
	owned(node) probe_node = probe_beside(node->parent, node->name);
	g_autoptr(GString) text = g_string_new(NULL);

	if (probe_node)
		sidecars[node->variant].recall(probe_node, text);
	text_measure(node, text, about);
}

static const struct node_kind sidecar_kind = {
	.mode = READ_ONLY_MODE, .text = sidecar_text, .measure = sidecar_measure};

bool sidecar_lookup(struct node *folder, const char *name, struct child *child)
{
	for (unsigned i = 0; i < G_N_ELEMENTS(sidecars); i++) {
		if (g_strcmp0(strchr(name, '.'), sidecars[i].suffix) == 0) {
			owned(node) probe_node = probe_beside(folder, name);

			*child = (struct child){.kind = &sidecar_kind, .variant = i};
			return probe_node;
		}
	}
	return false;
}

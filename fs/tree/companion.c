/* NAME.args and NAME.stats: what can be read of a one-file probe besides its events. */
#include "fs/probe/probe.h"
#include "fs/tree/kinds.h"

/* The one-file probe that `name` stands beside, as a reference; or NULL. */
static struct node *probe_beside(struct node *folder, const char *name)
{
	g_autofree char *stem = g_strndup(name, strcspn(name, "."));
	owned(node) node = node_lookup(folder, stem, NULL);

	return node && node->kind == &probe_file_kind ? g_steal_pointer(&node) : NULL;
}

static void describe_args(const struct node *node, GString *text)
{
	HOLD(node->tree);
	const char *args = node->probe->settings.plan->args;

	g_string_append_printf(text, "%s%s", args, *args ? "\n" : "");
}

static const struct {
	const char *suffix;
	void (*describe)(const struct node *probe_node, GString *text);
	void (*recall)(const struct node *probe_node, GString *text); /* never waits */
} companions[] = {{".args", describe_args, describe_args},
		  {".stats", describe_stats, recall_stats}};

static bool companion_text(struct node *node, GString *text, GError **error)
{
	owned(node) probe_node = probe_beside(node->parent, node->name);

	if (!probe_node)
		return refuse(error, ENOENT, "this probe has been removed");
	companions[node->variant].describe(probe_node, text);
	return true;
}

static void companion_measure(struct node *node, struct stat *about)
{
	owned(node) probe_node = probe_beside(node->parent, node->name);
	g_autoptr(GString) text = g_string_new(NULL);

	if (probe_node)
		companions[node->variant].recall(probe_node, text);
	text_measure(node, text, about);
}

static const struct node_kind companion_kind = {
	.mode = READ_ONLY_MODE, .text = companion_text, .measure = companion_measure};

bool companion_lookup(struct node *folder, const char *name, struct child *child)
{
	for (unsigned i = 0; i < G_N_ELEMENTS(companions); i++) {
		if (g_strcmp0(strchr(name, '.'), companions[i].suffix) == 0) {
			owned(node) probe_node = probe_beside(folder, name);

			*child = (struct child){.kind = &companion_kind, .variant = i};
			return probe_node;
		}
	}
	return false;
}

#include "fs/tree/probes/probe_node.h"

#include "fs/probe/life.h"
#include "fs/probe/point_name.h"
#include "fs/probe/report.h"

/* The folder of functions that a node is in: kernel/, a program, a module and so on. */
static struct node *target_folder(struct node *node)
{
	while (!node->kind->target)
		node = node->parent;
	return node;
}

static int open_target_file(struct node *folder)
{
	return folder->kind->file ? folder->kind->file(folder) : -1;
}

struct probe *install_probe_in(struct node *folder, const char *name, GError **error)
{
	struct node *function = folder->variant == POINT_ENTRY ? folder : folder->parent;
	struct node *holder = function->parent;
	g_autofree char *path = node_path(folder, name);
	g_autofree char *point_name =
		folder == function ? g_strdup(name) : g_strconcat(folder->name, "/", name, NULL);
	struct probe_spec spec = {
		.path = path, .function = function->name, .point_name = point_name};
	owned(scope) scope = NULL;

	if (!point_name_parse(folder->variant, name, &spec.point, error) ||
	    (holder->kind->scope && !holder->kind->scope(holder, &scope, error)))
		return NULL;
	spec.scope = scope;

	owned(probe) probe =
		probe_prepare(folder->tree->probes, &spec, open_target_file(holder), error);
	if (!probe || !probe_install(probe, holder->kind->target(holder, error), error))
		return NULL;
	return g_steal_pointer(&probe);
}

void describe_stats(const struct node *probe_node, GString *text)
{
	struct probe *probe = probe_node->probe;
	owned_fd file =
		probe_has_ended(probe) ? -1 : open_target_file(target_folder(probe_node->parent));

	report_stats(probe, file, text);
}

bool remove_probe_node(struct node *node, G_GNUC_UNUSED GError **error)
{
	probe_remove(node->probe);
	node_detach_probe(node);
	return true;
}

bool remove_nothing(G_GNUC_UNUSED struct node *node, G_GNUC_UNUSED GError **error)
{
	return true;
}

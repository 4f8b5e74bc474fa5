/* kernel/, module/ and tracepoint/. */
#include "fs/tree/kinds.h"

static struct target *kernel_target(struct node *node, GError **error)
{
	return resolver_kernel(node->tree->resolver, NULL, error);
}

const struct node_kind kernel_kind = {
	.mode = FOLDER_MODE,
	.lookup = functions_lookup,
	.list = functions_list,
	.target = kernel_target,
};

static struct target *module_target(struct node *node, GError **error)
{
	return resolver_kernel(node->tree->resolver, node->name, error);
}

static const struct node_kind module_kind = {
	.mode = FOLDER_MODE,
	.lookup = functions_lookup,
	.list = functions_list,
	.target = module_target,
};

static bool modules_lookup(struct node *folder, const char *name, struct child *child,
			   GError **error)
{
	owned(target) target = resolver_kernel(folder->tree->resolver, name, error);

	child->kind = &module_kind;
	return target;
}

static bool modules_list(struct node *folder, struct listing *listing, G_GNUC_UNUSED GError **error)
{
	listing_add_folders(listing, resolver_modules(folder->tree->resolver));
	return true;
}

const struct node_kind modules_kind = {
	.mode = FOLDER_MODE,
	.lookup = modules_lookup,
	.list = modules_list,
};

static struct target *system_target(struct node *node, GError **error)
{
	return resolver_tracepoints(node->tree->resolver, node->name, error);
}

static const struct node_kind system_kind = {
	.mode = FOLDER_MODE,
	.lookup = functions_lookup,
	.list = functions_list,
	.target = system_target,
};

static bool systems_lookup(struct node *folder, const char *name, struct child *child,
			   GError **error)
{
	owned(target) target = resolver_tracepoints(folder->tree->resolver, name, error);

	child->kind = &system_kind;
	return target;
}

static bool systems_list(struct node *folder, struct listing *listing, G_GNUC_UNUSED GError **error)
{
	listing_add_folders(listing, resolver_tracepoint_systems(folder->tree->resolver));
	return true;
}

const struct node_kind tracepoints_kind = {
	.mode = FOLDER_MODE,
	.lookup = systems_lookup,
	.list = systems_list,
};

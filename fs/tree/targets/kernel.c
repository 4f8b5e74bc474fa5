#include "fs/tree/targets/kernel.h"

#include "fs/tree/core/listing.h"
#include "fs/tree/targets/function.h"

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

static struct target *timers_target(struct node *node, GError **error)
{
	return resolver_timers(node->tree->resolver, error);
}

const struct node_kind timers_kind = {
	.mode = FOLDER_MODE,
	.lookup = functions_lookup,
	.list = functions_list,
	.target = timers_target,
};

static const struct {
	GPtrArray *(*names)(struct resolver *resolver);
	struct target *(*target)(struct resolver *resolver, const char *name, GError **error);
} groupings[] = {
	[GROUPING_MODULE] = {resolver_modules, resolver_kernel},
	[GROUPING_SYSTEM] = {resolver_tracepoint_systems, resolver_tracepoints},
};

static struct target *group_target(struct node *node, GError **error)
{
	return groupings[node->parent->variant].target(node->tree->resolver, node->name, error);
}

static const struct node_kind group_kind = {
	.mode = FOLDER_MODE,
	.lookup = functions_lookup,
	.list = functions_list,
	.target = group_target,
};

static bool groups_lookup(struct node *folder, const char *name, struct child *child,
			  GError **error)
{
	owned(target) target =
		groupings[folder->variant].target(folder->tree->resolver, name, error);

	child->kind = &group_kind;
	return target;
}

static bool groups_list(struct node *folder, struct listing *listing, G_GNUC_UNUSED GError **error)
{
	listing_add_folders(listing, groupings[folder->variant].names(folder->tree->resolver));
	return true;
}

const struct node_kind groups_kind = {
	.mode = FOLDER_MODE,
	.lookup = groups_lookup,
	.list = groups_list,
};

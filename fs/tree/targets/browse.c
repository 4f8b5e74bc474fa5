#include "fs/tree/targets/browse.h"

#include "fs/tree/core/listing.h"
#include "resolver/common/name.h"

/* The folder of functions that one of these three is in. */
static struct node *holder_of(const struct node *folder)
{
	return folder->parent->parent;
}

static struct target *target_of(const struct node *folder, GError **error)
{
	return holder_of(folder)->kind->target(holder_of(folder), error);
}

/* The folder of functions that a place stands for, from the top of the mount; NULL for `holder`. */
static char *folder_of_place(struct node *holder, const char *place, const char *function)
{
	if (strcmp(place, PLACE_OWN) == 0)
		return NULL;
	if (strcmp(place, PLACE_KERNEL) == 0)
		return g_strdup("kernel");
	if (holder->kind->library)
		return holder->kind->library(holder, place, function);
	return *place == '/' ? g_strconcat("bin", place, NULL) : NULL;
}

static char *link_readlink(struct node *node, GError **error)
{
	struct node *folder = node->parent;
	owned(target) target = target_of(folder, error);
	g_autofree char *place = target ? target_place_of(target, folder->parent->name,
							  folder->variant, node->name, error)
					: NULL;

	if (!place)
		return NULL;

	g_autofree char *elsewhere = folder_of_place(holder_of(folder), place, node->name);
	if (!elsewhere)
		return g_strconcat("../../", node->name, NULL);

	GString *path = g_string_new(NULL);
	for (; folder->parent; folder = folder->parent)
		g_string_append(path, "../");
	g_string_append_printf(path, "%s/%s", elsewhere, node->name);
	return g_string_free(path, FALSE);
}

static const struct node_kind link_kind = {.mode = LINK_MODE, .readlink = link_readlink};

/* As with `info`, having nothing to show fails no read. */
static bool type_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GError) reason = NULL;
	owned(target) target = target_of(node->parent, &reason);
	g_autofree char *answer =
		target ? target_type(target, node->parent->parent->name, node->name, &reason)
		       : NULL;
	g_autofree char *notice = answer ? NULL : printable_copy(reason->message);

	if (answer)
		g_string_append(text, answer);
	else
		g_string_append_printf(text, "// %s\n", notice);
	return true;
}

static const struct node_kind type_kind = {.mode = READ_ONLY_MODE, .text = type_text};

static const struct node_kind *kind_within(const struct node *folder)
{
	return folder->variant == RELATION_TYPES ? &type_kind : &link_kind;
}

static bool related_lookup(struct node *folder, const char *name, struct child *child,
			   GError **error)
{
	const char *function = folder->parent->name;
	bool is_type = folder->variant == RELATION_TYPES;
	owned(target) target = *name == '.' ? NULL : target_of(folder, error);
	g_autofree char *found = target ? target_place_of(target, function, folder->variant, name,
							  is_type ? NULL : error)
					: NULL;

	if (target && !found && is_type)
		found = target_type(target, function, name, error);
	child->kind = kind_within(folder);
	return found;
}

/* An error here would be one for each function of a walk, so the folder is empty and says why. */
static bool related_list(struct node *folder, struct listing *listing, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GError) reason = NULL;
	owned(target) target = target_of(folder, &reason);
	owned(related) related =
		target ? target_related(target, folder->parent->name, folder->variant, &reason)
		       : NULL;

	for (GTreeNode *each = related ? g_tree_node_first(related->places) : NULL; each;
	     each = g_tree_node_next(each))
		listing_add(listing, g_tree_node_key(each), kind_within(folder)->mode);
	listing_set_notice(listing, related ? related->note : reason->message);
	return true;
}

const struct node_kind related_kind = {
	.mode = FOLDER_MODE,
	.lookup = related_lookup,
	.list = related_list,
};

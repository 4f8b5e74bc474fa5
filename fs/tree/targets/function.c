#include "fs/tree/targets/function.h"

#include "fs/probe/point_name.h"
#include "fs/tree/core/dir_cache.h"
#include "fs/tree/core/listing.h"
#include "fs/tree/probes/probe_folder.h"
#include "fs/tree/probes/probe_node.h"
#include "fs/tree/probes/sidecar.h"
#include "fs/tree/probes/stream_nodes.h"
#include "fs/tree/targets/browse.h"
#include "resolver/common/name.h"

/* These folders' variant is the enum point_kind that `point_name_parse` takes. */
static bool points_lookup(struct node *folder, const char *name, struct child *child,
			  GError **error)
{
	struct point point;

	if (!g_str_has_suffix(name, LIVE_SUFFIX))
		return sidecar_lookup(folder, name, child);

	g_autofree char *stem = g_strndup(name, strlen(name) - strlen(LIVE_SUFFIX));
	child->kind = &live_file_kind;
	return point_name_parse(folder->variant, stem, &point, error);
}

static struct node *points_create(struct node *folder, const char *name, mode_t type,
				  GError **error)
{
	owned(probe) probe = install_probe_in(folder, name, error);

	if (!probe)
		return NULL;
	return node_attach_probe(folder, name,
				 type == S_IFREG ? &probe_file_kind : &probe_folder_kind, probe);
}

static const struct node_kind numbers_kind = {
	.mode = FOLDER_MODE,
	.lookup = points_lookup,
	.create = points_create,
};

/* Having nothing to show fails no read, or `cp -r` and `grep -r` would be all errors. */
static bool ask_target(const struct node *file,
		       char *(*ask)(struct target *, const char *, GError **), GString *text)
{
	struct node *holder = file->parent->parent;
	g_autoptr(GError) reason = NULL;
	owned(target) target = holder->kind->target(holder, &reason);
	g_autofree char *answer = target ? ask(target, file->parent->name, &reason) : NULL;
	g_autofree char *notice = answer ? NULL : printable_copy(reason->message);

	if (answer)
		g_string_append(text, answer);
	else
		g_string_append_printf(text, "# %s\n", notice);
	return true;
}

static bool info_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	return ask_target(node, target_info, text);
}

static bool lines_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	return ask_target(node, target_lines, text);
}

static const struct node_kind info_kind = {.mode = READ_ONLY_MODE, .text = info_text};
static const struct node_kind lines_kind = {.mode = READ_ONLY_MODE, .text = lines_text};

static const struct child function_children[] = {
	{"info", &info_kind, 0, false},
	{"lines", &lines_kind, 0, false},
	{"line", &numbers_kind, POINT_LINE, false},
	{"offset", &numbers_kind, POINT_OFFSET, false},
	{"callees", &related_kind, RELATION_CALLEES, false},
	{"callers", &related_kind, RELATION_CALLERS, false},
	{"types", &related_kind, RELATION_TYPES, false},
	{0},
};

static const struct node_kind function_kind = {
	.mode = FOLDER_MODE,
	.children = function_children,
	.lookup = points_lookup,
	.create = points_create,
};

bool functions_lookup(struct node *folder, const char *name, struct child *child, GError **error)
{
	*child = (struct child){.kind = &function_kind, .variant = POINT_ENTRY};
	if (dir_cache_vouches(folder, name))
		return true;

	owned(target) target = folder->kind->target(folder, error);
	return target &&
	       (dir_cache_confirms(folder, target, name) || target_lookup(target, name, error));
}

bool functions_list(struct node *folder, struct listing *listing, GError **error)
{
	owned(target) target = folder->kind->target(folder, error);
	GPtrArray *names = target ? target_list(target, error) : NULL;

	if (names)
		listing_add_functions(listing, target, names);
	return names;
}

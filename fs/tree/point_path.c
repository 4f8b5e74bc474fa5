#include "fs/tree/point_path.h"

#include "fs/probe/point_name.h"
#include "fs/tree/core/node.h"
#include "fs/tree/targets/walk.h"

#include <inttypes.h>

#define MOST_LINKS 40
#define AT_COLUMN "at column "
#define POINTS "entry, return, line/N, line/+N or offset/N"

struct path_walk {
	struct tree *tree;
	struct node *folder; /* a reference */
	GString *rest;
	size_t typed;  /* the length of the whole text */
	size_t intact; /* how much of the end of `rest` is that text's, and not a link's */
	size_t column; /* of the latest name that was typed */
	unsigned links;
};

static struct path_walk walk_begin(struct tree *tree, const char *path)
{
	size_t length = strlen(path);

	return (struct path_walk){tree, node_ref(tree->root), g_string_new(path), length, length, 1,
				  0};
}

static void walk_end(struct path_walk *walk)
{
	node_drop(walk->folder);
	g_string_free(walk->rest, TRUE);
}

#define WALK(tree, path)                                                                           \
	__attribute__((cleanup(walk_end))) struct path_walk walk = walk_begin(tree, path)

/* What follows the mount point, or NULL if the path does not begin with that. */
static const char *after_mount_point(const struct tree *tree, const char *path)
{
	size_t length = strlen(tree->mount_point);

	return strncmp(path, tree->mount_point, length) == 0 && strchr("/", path[length])
		       ? path + length
		       : NULL;
}

/* The way to the mount point may lead through the machine's symlinks. */
static void skip_mount_point(struct path_walk *walk)
{
	g_autofree char *typed = g_strdup(walk->rest->str);
	const char *inside = after_mount_point(walk->tree, typed);
	g_autofree char *expanded = !inside && *typed == '/' ? walk_to_hidden_mount(typed) : NULL;

	if (expanded)
		inside = after_mount_point(walk->tree, expanded);
	if (!inside)
		return;
	g_string_assign(walk->rest, inside);
	walk->intact = g_str_has_suffix(typed, inside) ? strlen(inside) : 0;
}

/* The next name but for ".", or NULL at the end. */
static char *take_name(struct path_walk *walk)
{
	GString *rest = walk->rest;

	while (g_string_erase(rest, 0, (gssize)strspn(rest->str, "/"))->len) {
		g_autofree char *name = g_strndup(rest->str, strcspn(rest->str, "/"));

		if (rest->len <= walk->intact)
			walk->column = walk->typed - rest->len + 1;
		g_string_erase(rest, 0, (gssize)strlen(name));
		walk->intact = MIN(walk->intact, rest->len);
		if (strcmp(name, ".") != 0)
			return g_steal_pointer(&name);
	}
	return NULL;
}

static bool refuse_top(const struct path_walk *walk, const char *name, int code, GError **error)
{
	g_autoptr(GString) folders = g_string_new(NULL);

	for (const struct child *child = walk->tree->root->kind->children; child->name; child++)
		if (S_ISDIR(child->kind->mode))
			g_string_append_printf(folders, " %s/", child->name);
	return refuse(error, code,
		      "%s leads to no point; begin with one of%s, perhaps after the mount point %s",
		      name, folders->str, walk->tree->mount_point);
}

static bool go_up(struct path_walk *walk, GError **error)
{
	struct node *left = walk->folder;

	if (!left->parent)
		return refuse_top(walk, "..", EINVAL, error);
	walk->folder = node_ref(left->parent);
	node_drop(left);
	return true;
}

static bool follow_link(struct path_walk *walk, struct node *link, GError **error)
{
	g_autofree char *destination = link->kind->readlink(link, error);

	if (!destination)
		return false;
	g_string_prepend(walk->rest, destination);
	return ++walk->links <= MOST_LINKS ||
	       refuse(error, ENOENT, "there are over %d symlinks on the way; name the file itself",
		      MOST_LINKS);
}

static bool step(struct path_walk *walk, const char *name, GError **error)
{
	if (strcmp(name, "..") == 0)
		return go_up(walk, error);

	owned(node) next = node_lookup(walk->folder, name, error);
	if (!walk->folder->parent && (!next || !S_ISDIR(next->kind->mode)))
		return refuse_top(walk, name, next ? EINVAL : ENOENT, error);
	if (!next)
		return !*error && refuse(error, ENOENT, "there is no %s in %s/; ls lists what is",
					 name, walk->folder->name);
	if (next->kind->readlink)
		return follow_link(walk, next, error);
	node_drop(walk->folder);
	walk->folder = g_steal_pointer(&next);
	return true;
}

/* Probes are made in a function's folder, line/ and offset/. */
static bool is_point_name(const struct node *folder, const char *name)
{
	const struct child *fixed = node_fixed_child(folder, name);

	return folder->kind->create && strcmp(name, "..") != 0 &&
	       !(fixed && S_ISDIR(fixed->kind->mode));
}

static bool refuse_folder(struct path_walk *walk, GError **error)
{
	const struct node *folder = walk->folder;

	if (!folder->parent)
		return refuse_top(walk, "the top of the mount", EINVAL, error);
	return refuse(error, EINVAL, "%s is a folder, and no point; add %s", folder->name,
		      folder->kind->target	       ? "a function, and then " POINTS
		      : !folder->kind->create	       ? "the rest of the path, down to " POINTS
		      : folder->variant == POINT_ENTRY ? POINTS
						       : "the number");
}

static char *spell_point(const struct point *point)
{
	if (point->kind == POINT_LINE)
		return g_strdup_printf("%s%" PRIu64, point->relative ? "+" : "", point->number);
	if (point->kind == POINT_OFFSET)
		return g_strdup_printf("0x%" PRIx64, point->number);
	return g_strdup(point->kind == POINT_ENTRY ? "entry" : "return");
}

static bool take_point(struct path_walk *walk, const char *name, struct found_point *found,
		       GError **error)
{
	struct node *folder = walk->folder;
	struct node *function = folder->variant == POINT_ENTRY ? folder : folder->parent;
	struct node *holder = function->parent;

	if (!point_name_parse(folder->variant, name, &found->point, error))
		return false;
	if (point_is_of_calls(found->point.kind))
		return refuse(error, EOPNOTSUPP,
			      "a call is two hits, and a span starts at one; write " POINTS);

	g_autofree char *more = take_name(walk);
	if (more)
		return refuse(error, EINVAL, "the path goes on after the point %s; leave out %s",
			      name, more);

	g_autofree char *spelt = spell_point(&found->point);
	found->path = node_path(folder, spelt);
	found->folder = node_path(holder, NULL);
	found->function = g_strdup(function->name);
	return !holder->kind->scope || holder->kind->scope(holder, &found->process, error);
}

static bool walk_to_point(struct path_walk *walk, struct found_point *found, GError **error)
{
	for (;;) {
		g_autofree char *name = take_name(walk);

		if (!name)
			return refuse_folder(walk, error);
		if (is_point_name(walk->folder, name))
			return take_point(walk, name, found, error);
		if (!step(walk, name, error))
			return false;
	}
}

/* A refusal of the name may give a column within that. */
static bool refuse_at_name(const struct path_walk *walk, const GError *problem, GError **error)
{
	char *cause = problem->message;
	size_t within = 1;

	if (g_str_has_prefix(cause, AT_COLUMN)) {
		within = g_ascii_strtoull(cause + strlen(AT_COLUMN), &cause, 10);
		cause += strspn(cause, ": ");
	}
	return refuse(error, problem->code, AT_COLUMN "%zu: %s", walk->column + within - 1, cause);
}

static bool find(void *tree, const char *path, struct found_point *found, GError **error)
{
	WALK(tree, path);
	g_autoptr(GError) problem = NULL;

	skip_mount_point(&walk);
	return walk_to_point(&walk, found, &problem) || refuse_at_name(&walk, problem, error);
}

static bool walk_to_target(struct path_walk *walk, GError **error)
{
	for (;;) {
		g_autofree char *name = take_name(walk);

		if (!name)
			return walk->folder->kind->target ||
			       refuse(error, ENOENT, "%s has become a folder; name a program",
				      walk->folder->name);
		/* Or a function could be taken for a file that has been in a folder there. */
		if (walk->folder->kind->target)
			return refuse(error, ENOENT, "%s is no longer a folder; give the new path",
				      walk->folder->name);
		if (!step(walk, name, error))
			return false;
	}
}

static int open_file(void *tree, const char *folder)
{
	WALK(tree, folder);
	g_autoptr(GError) error = NULL;

	if (!walk_to_target(&walk, &error) || !walk.folder->kind->file)
		return -1;
	return walk.folder->kind->file(walk.folder);
}

static struct target *open_target(void *tree, const char *folder, GError **error)
{
	WALK(tree, folder);

	return walk_to_target(&walk, error) ? walk.folder->kind->target(walk.folder, error) : NULL;
}

struct point_finder point_path_finder(struct tree *tree)
{
	return (struct point_finder){find, open_file, open_target, tree};
}

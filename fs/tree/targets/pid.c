#include "fs/tree/targets/pid.h"

#include "fs/system/process.h"
#include "fs/tree/core/listing.h"
#include "fs/tree/targets/function.h"

#include <fcntl.h>
#include <stdlib.h>

#define EXE "exe"

struct object {
	char *name;
	const struct mapping *mapping;
};

struct objects {
	GArray *mappings;
	GArray *objects; /* struct object */
};

static void objects_free(struct objects *objects)
{
	for (unsigned i = 0; i < objects->objects->len; i++)
		g_free(g_array_index(objects->objects, struct object, i).name);
	g_array_unref(objects->objects);
	g_array_unref(objects->mappings);
	g_free(objects);
}
DEFINE_OWNED(objects, objects_free)

static pid_t pid_named(const char *name)
{
	guint64 pid = 0;

	if (*name != '0')
		g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &pid, NULL);
	return (pid_t)pid;
}

static const struct object *find_object(const struct objects *objects, const char *name)
{
	for (unsigned i = 0; i < objects->objects->len; i++)
		if (strcmp(g_array_index(objects->objects, struct object, i).name, name) == 0)
			return &g_array_index(objects->objects, struct object, i);
	return NULL;
}

/* A second file of the same name is NAME@2. */
static void add_object(struct objects *objects, const char *name, const struct mapping *mapping)
{
	struct object object = {g_strdup(name), mapping};

	for (int copy = 2; find_object(objects, object.name); copy++) {
		const struct mapping *other = find_object(objects, object.name)->mapping;

		g_free(object.name);
		if (other->inode == mapping->inode && other->device == mapping->device)
			return;
		object.name = g_strdup_printf("%s@%d", name, copy);
	}
	g_array_append_val(objects->objects, object);
}

static struct objects *objects_of(const struct node *process, GError **error)
{
	pid_t pid = pid_named(process->name);
	g_autofree char *program = process_program(pid);

	if (!program) {
		refuse(error, ENOENT, "process %d has ended; pid/ lists the running ones", pid);
		return NULL;
	}

	struct objects *objects = g_new(struct objects, 1);
	objects->mappings = process_mappings(pid, MAPPINGS_OF_CODE);
	objects->objects = g_array_new(FALSE, FALSE, sizeof(struct object));
	for (unsigned i = 0; i < objects->mappings->len; i++) {
		const struct mapping *mapping =
			&g_array_index(objects->mappings, struct mapping, i);

		if (mapping->inode && *mapping->path == '/')
			add_object(objects,
				   strcmp(mapping->path, program) == 0
					   ? EXE
					   : strrchr(mapping->path, '/') + 1,
				   mapping);
	}
	return objects;
}

static int open_object(const struct node *process, const struct object *object)
{
	owned_fd file = object ? mapping_open(pid_named(process->name), object->mapping) : -1;

	return file >= 0 && resolver_is_program(file) ? g_steal_fd(&file) : -1;
}

/* Returns the open file, and its path within the process's root. */
static int open_named(const struct node *process, const char *name, char **path, GError **error)
{
	owned(objects) objects = objects_of(process, error);
	const struct object *object = objects ? find_object(objects, name) : NULL;
	int file = open_object(process, object);

	if (file >= 0 && path)
		*path = g_strdup(object->mapping->path);
	if (file < 0 && objects) {
		g_autoptr(GString) names = g_string_new(NULL);

		for (unsigned i = 0; i < objects->objects->len; i++)
			g_string_append_printf(
				names, " %s",
				g_array_index(objects->objects, struct object, i).name);
		refuse(error, ENOENT, "process %s has no %s mapped; it has%s", process->name, name,
		       names->str);
	}
	return file;
}

static struct target *object_target(struct node *node, GError **error)
{
	g_autofree char *path = NULL;
	g_autofree char *root = process_root(pid_named(node->parent->name));
	owned_fd file = open_named(node->parent, node->name, &path, error);

	return file < 0 ? NULL : resolver_program(node->tree->resolver, file, path, root, error);
}

static int object_file(struct node *node)
{
	return open_named(node->parent, node->name, NULL, NULL);
}

static bool object_scope(struct node *node, struct scope **scope, GError **error)
{
	g_autofree char *text = g_strconcat("pid ", node->parent->name, NULL);

	return scope_parse(text, scope, error);
}

/* A soname is a symlink to a longer name, as libz.so.1 is to libz.so.1.3. */
static bool is_library(const char *name, const char *path)
{
	const char *soname = strrchr(path, '/');

	return soname && g_str_has_prefix(name, soname + 1) &&
	       (!name[strlen(soname + 1)] || name[strlen(soname + 1)] == '.');
}

static bool has_function(struct node *process, const char *name, const char *function)
{
	owned(node) object = node_lookup(process, name, NULL);
	owned(target) target = object ? object_target(object, NULL) : NULL;

	return target && target_lookup(target, function, NULL);
}

/* The process may have found the library in another way, so the rest of its files are asked too. */
static char *object_library(struct node *node, const char *path, const char *function)
{
	struct node *process = node->parent;
	owned(objects) objects = objects_of(process, NULL);

	for (int asks = 0; objects && asks <= 1; asks++) {
		for (unsigned i = 0; i < objects->objects->len; i++) {
			const char *name = g_array_index(objects->objects, struct object, i).name;

			if (asks ? strcmp(name, node->name) != 0 &&
					    has_function(process, name, function)
				 : is_library(name, path))
				return node_path(process, name);
		}
	}
	return NULL;
}

static const struct node_kind object_kind = {
	.mode = FOLDER_MODE,
	.lookup = functions_lookup,
	.list = functions_list,
	.target = object_target,
	.file = object_file,
	.scope = object_scope,
	.library = object_library,
};

static bool process_lookup(struct node *process, const char *name, struct child *child,
			   GError **error)
{
	owned_fd file = open_named(process, name, NULL, error);

	child->kind = &object_kind;
	return file >= 0;
}

static bool process_list(struct node *process, struct listing *listing, GError **error)
{
	owned(objects) objects = objects_of(process, error);

	for (unsigned i = 0; objects && i < objects->objects->len; i++) {
		const struct object *object = &g_array_index(objects->objects, struct object, i);
		owned_fd file = open_object(process, object);

		if (file >= 0)
			listing_add(listing, object->name, FOLDER_MODE);
	}
	return objects;
}

static const struct node_kind process_kind = {
	.mode = FOLDER_MODE,
	.lookup = process_lookup,
	.list = process_list,
};

static bool processes_lookup(G_GNUC_UNUSED struct node *folder, const char *name,
			     struct child *child, GError **error)
{
	g_autofree char *program = process_program(pid_named(name));

	child->kind = &process_kind;
	return program ||
	       refuse(error, ENOENT,
		      "there is no process %s with a program; pid/ lists those there are", name);
}

static bool processes_list(G_GNUC_UNUSED struct node *folder, struct listing *listing,
			   G_GNUC_UNUSED GError **error)
{
	g_autoptr(GArray) pids = process_all();

	for (unsigned i = 0; i < pids->len; i++) {
		g_autofree char *program = process_program(g_array_index(pids, pid_t, i));
		g_autofree char *name = g_strdup_printf("%d", g_array_index(pids, pid_t, i));

		if (program)
			listing_add(listing, name, FOLDER_MODE);
	}
	return true;
}

const struct node_kind processes_kind = {
	.mode = FOLDER_MODE,
	.lookup = processes_lookup,
	.list = processes_list,
};

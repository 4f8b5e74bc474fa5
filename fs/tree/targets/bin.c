#include "fs/tree/targets/bin.h"

#include "fs/system/kernel_error.h"
#include "fs/system/process.h"
#include "fs/tree/core/listing.h"
#include "fs/tree/targets/function.h"
#include "fs/tree/targets/walk.h"

#include <fcntl.h>

static const struct node_kind program_kind;
static const struct node_kind link_kind;

/* "" for bin/ itself. */
static char *machine_path(const struct node *node, const char *name)
{
	g_autofree char *path = node_path(node, name);

	return g_strdup(path + strlen("bin"));
}

static bool refuse_path(GError **error, const char *path)
{
	if (errno == EXDEV)
		return refuse(error, ENOENT,
			      "%s is in a filesystem that bin/ leaves out; for a process's files, "
			      "use pid/",
			      path);
	if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
		return refuse_from_kernel(error, errno, "open %s", path);
	return refuse(error, ENOENT, "cannot open %s: %s; after bin/ comes a file's full path",
		      path, g_strerror(errno));
}

/* What a name of the folder is shown as, or NULL. `path` is that name's. */
static const struct node_kind *classify(int folder, const char *name, const char *path,
					GError **error)
{
	mode_t type = 0;
	owned_fd entry = walk_step(folder, name, &type);
	bool is_link = type == S_IFLNK;
	owned_fd found = is_link ? walk_path(path, &type, NULL) : g_steal_fd(&entry);
	owned_fd file = type == S_IFREG ? reopen_regular(found) : -1;

	if (found < 0 || (type == S_IFREG && file < 0)) {
		refuse_path(error, path);
		return NULL;
	}
	if (type != S_IFDIR && (file < 0 || !resolver_is_program(file))) {
		refuse(error, ENOENT,
		       "%s is not an ELF program or library; for a script, probe its interpreter",
		       path);
		return NULL;
	}
	return is_link ? &link_kind : type == S_IFDIR ? &bin_folder_kind : &program_kind;
}

static int open_node(const struct node *node, GError **error)
{
	g_autofree char *path = machine_path(node, NULL);
	mode_t type;
	int found = walk_path(path, &type, NULL);

	if (found < 0)
		refuse_path(error, path);
	return found;
}

static bool folder_lookup(struct node *node, const char *name, struct child *child, GError **error)
{
	owned_fd folder = open_node(node, error);
	g_autofree char *path = machine_path(node, name);

	child->kind = folder < 0 ? NULL : classify(folder, name, path, error);
	return child->kind;
}

static bool folder_list(struct node *node, struct listing *listing, GError **error)
{
	owned_fd folder = open_node(node, error);

	if (folder < 0)
		return false;

	/* By way of ".", which cannot trigger an automount as the folder's own name would. */
	g_autofree char *itself = g_strdup_printf("/proc/self/fd/%d/.", folder);
	g_autoptr(GDir) names = g_dir_open(itself, 0, NULL);
	for (const char *name; names && (name = g_dir_read_name(names));) {
		g_autofree char *path = machine_path(node, name);
		const struct node_kind *kind = classify(folder, name, path, NULL);

		if (kind)
			listing_add(listing, name, kind->mode);
	}
	return true;
}

const struct node_kind bin_folder_kind = {
	.mode = FOLDER_MODE,
	.lookup = folder_lookup,
	.list = folder_list,
};

/* Straight to the final destination, by a relative path that cannot leave bin/. */
static char *link_readlink(struct node *node, GError **error)
{
	g_autofree char *path = machine_path(node, NULL);
	g_autofree char *resolved = NULL;
	mode_t type;
	owned_fd found = walk_path(path, &type, &resolved);

	if (found < 0) {
		refuse_path(error, path);
		return NULL;
	}

	g_auto(GStrv) from = g_strsplit(path, "/", -1);
	g_auto(GStrv) to = g_strsplit(*resolved ? resolved : "/.", "/", -1);
	GString *relative = g_string_new(NULL);
	size_t shared = 0;
	while (from[shared + 1] && to[shared] && strcmp(from[shared], to[shared]) == 0)
		shared++;
	for (size_t i = shared; from[i + 1]; i++)
		g_string_append(relative, "../");
	for (size_t i = shared; to[i]; i++)
		g_string_append_printf(relative, "%s/", to[i]);
	if (!relative->len)
		g_string_append(relative, "./");
	return g_string_free(g_string_truncate(relative, relative->len - 1), FALSE);
}

static const struct node_kind link_kind = {.mode = LINK_MODE, .readlink = link_readlink};

static int program_file(struct node *node)
{
	owned_fd found = open_node(node, NULL);

	return reopen_regular(found);
}

static struct target *program_target(struct node *node, GError **error)
{
	g_autofree char *path = machine_path(node, NULL);
	owned_fd file = program_file(node);

	if (file < 0) {
		refuse_path(error, path);
		return NULL;
	}
	return resolver_program(node->tree->resolver, file, path, NULL, error);
}

static const struct node_kind program_kind = {
	.mode = FOLDER_MODE,
	.lookup = functions_lookup,
	.list = functions_list,
	.target = program_target,
	.file = program_file,
};

#include "fs/tree/core/listing.h"

#include "fs/tree/core/attributes.h"
#include "fs/tree/core/dir_cache.h"

#define LONG_LISTING 1000
#define DOT_NAMES 2
/* About a hundred nodes: as many as `ls -l` gets through before the kernel would ask again. */
#define LARGEST_PLUS_REPLY ((size_t)16 << 10)

struct listing {
	struct handle handle;
	struct node *folder;
	GPtrArray *names;
	GArray *types;	     /* mode_t, one for each of `names` */
	GPtrArray *folders;  /* follow those; shared with the resolver */
	char *notice;	     /* until the handle has it */
	bool is_unchanged;   /* since the folder was last listed */
	int has_given_nodes; /* atomic */
};

void listing_add(struct listing *listing, const char *name, mode_t type)
{
	type &= S_IFMT;
	g_ptr_array_add(listing->names, g_strdup(name));
	g_array_append_val(listing->types, type);
}

void listing_set_notice(struct listing *listing, const char *text)
{
	listing->notice = g_strdup(text);
}

void listing_add_folders(struct listing *listing, GPtrArray *names)
{
	g_ptr_array_unref(listing->folders);
	listing->folders = names;
}

void listing_add_functions(struct listing *listing, struct target *target, GPtrArray *names)
{
	listing_add_folders(listing, names);
	listing->is_unchanged = dir_cache_add(listing->folder, target, names);
}

/* The name at `index`, with its number and type in `about`; NULL past the end. */
static const char *name_at(const struct listing *listing, uint64_t index, struct stat *about)
{
	size_t own = listing->names->len;

	if (index >= own + listing->folders->len)
		return NULL;

	const char *name =
		index < own ? listing->names->pdata[index] : listing->folders->pdata[index - own];
	about->st_ino = node_inode(listing->folder, name);
	about->st_mode = index < own ? g_array_index(listing->types, mode_t, index) : S_IFDIR;
	return name;
}

static void listing_read(struct handle *handle, fuse_req_t request, size_t size, uint64_t index,
			 G_GNUC_UNUSED int flags)
{
	/* A sweep that stalled loses READDIRPLUS until its next request, which had better come
	 * soon. */
	if (g_atomic_int_get(&((struct listing *)handle)->has_given_nodes))
		size = MIN(size, LARGEST_PLUS_REPLY / 4);

	g_autofree char *reply = g_malloc(size);
	struct stat about = {0};
	size_t used = 0;

	for (const char *name; (name = name_at((struct listing *)handle, index++, &about));) {
		size_t needed = fuse_add_direntry(request, reply + used, size - used, name, &about,
						  (off_t)index);

		if (needed > size - used)
			break;
		used += needed;
	}
	fuse_reply_buf(request, reply, used);
}

/* The kernel asks for nodes at the start of every listing; it gets those that cost next to nothing.
 */
static bool is_cheap(const struct node *folder, const char *name)
{
	const struct child *child = node_fixed_child(folder, name);

	return child ? !child->kind->measure : *name != '.' && dir_cache_is_swept(folder);
}

void listing_read_plus(struct handle *handle, fuse_req_t request, size_t size, uint64_t index)
{
	size = MIN(size, LARGEST_PLUS_REPLY);

	g_autoptr(GPtrArray) nodes = g_ptr_array_new();
	g_autofree char *reply = g_malloc(size);
	struct stat about = {0};
	size_t used = 0;

	for (const char *name; (name = name_at((struct listing *)handle, index++, &about));) {
		struct fuse_entry_param entry = {.attr = about};

		if (fuse_add_direntry_plus(request, NULL, 0, name, &entry, 0) > size - used)
			break;

		struct node *node =
			is_cheap(handle->node, name) ? node_lookup(handle->node, name, NULL) : NULL;
		if (node) {
			g_ptr_array_add(nodes, node);
			entry = node_entry(node);
		}
		used += fuse_add_direntry_plus(request, reply + used, size - used, name, &entry,
					       (off_t)index);
	}
	if (nodes->len)
		g_atomic_int_set(&((struct listing *)handle)->has_given_nodes, true);
	/* The references become the kernel's. */
	if (fuse_reply_buf(request, reply, used) != 0)
		g_ptr_array_set_free_func(nodes, (GDestroyNotify)node_drop);
}

static void listing_free(struct handle *handle)
{
	struct listing *listing = (struct listing *)handle;

	g_ptr_array_unref(listing->names);
	g_array_unref(listing->types);
	g_ptr_array_unref(listing->folders);
	g_free(listing->notice);
	g_free(listing);
}

static const struct handle_kind listing_handle = {.read = listing_read, .free = listing_free};

/* A name that leads to a probe is listed whatever has become of the thing that it named. */
static void add_pinned(struct listing *listing, const struct node *folder)
{
	g_autoptr(GHashTable) pinned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GHashTableIter each;
	gpointer name, value;

	lock_take(&folder->tree->lock);
	if (folder->probes && folder->children) {
		g_hash_table_iter_init(&each, folder->children);
		while (g_hash_table_iter_next(&each, &name, &value)) {
			const struct node *node = value;

			if (node->probes)
				g_hash_table_insert(pinned, g_strdup(name),
						    GUINT_TO_POINTER(node->kind->mode));
		}
	}
	lock_release(&folder->tree->lock);

	for (unsigned i = 0; i < listing->names->len && g_hash_table_size(pinned); i++)
		g_hash_table_remove(pinned, listing->names->pdata[i]);
	for (unsigned i = 0; i < listing->folders->len && g_hash_table_size(pinned); i++)
		g_hash_table_remove(pinned, listing->folders->pdata[i]);
	g_hash_table_iter_init(&each, pinned);
	while (g_hash_table_iter_next(&each, &name, &value))
		listing_add(listing, name, GPOINTER_TO_UINT(value));
}

static bool holds_probes(const struct node *folder)
{
	HOLD(folder->tree);
	return folder->probes;
}

bool listing_open(struct node *folder, struct fuse_file_info *file, GError **error)
{
	struct listing *listing = g_new0(struct listing, 1);
	g_autoptr(GError) failure = NULL;

	listing->folder = folder;
	listing->names = g_ptr_array_new_with_free_func(g_free);
	listing->types = g_array_new(FALSE, FALSE, sizeof(mode_t));
	listing->folders = g_ptr_array_new();
	listing_add(listing, ".", S_IFDIR);
	listing_add(listing, "..", S_IFDIR);
	for (const struct child *child = folder->kind->children; child && child->name; child++)
		if (!child->is_unlisted)
			listing_add(listing, child->name, child->kind->mode);
	if (folder->kind->list && !folder->kind->list(folder, listing, &failure) &&
	    !holds_probes(folder)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		listing_free(&listing->handle);
		return false;
	}
	add_pinned(listing, folder);
	handle_init(&listing->handle, &listing_handle, folder);
	listing->handle.notice = g_steal_pointer(&listing->notice);

	/* The kernel may keep a long listing for as long as the resolver gives the same names. */
	file->cache_readdir =
		listing->folders->len >= LONG_LISTING && listing->names->len == DOT_NAMES;
	file->keep_cache = file->cache_readdir && listing->is_unchanged;
	file->fh = (uintptr_t)&listing->handle;
	return true;
}

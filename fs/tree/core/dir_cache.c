#include "fs/tree/core/dir_cache.h"

#include "fs/record/record.h"

#include <stdlib.h>

#define FOLDERS_KEPT 4
#define SWEEP_NAMES 100

struct cached_listing {
	uint64_t folder; /* its inode */
	struct target *target;
	GPtrArray *names;
	uint64_t confirmed; /* when the folder last led to `target` */
	const char *latest; /* the name that was last looked up */
	unsigned names_in_a_row;
};

struct dir_cache {
	struct cached_listing entries[FOLDERS_KEPT];
};

struct dir_cache *dir_cache_new(void)
{
	return g_new0(struct dir_cache, 1);
}

static void cached_listing_clear(struct cached_listing *entry)
{
	g_clear_pointer(&entry->names, g_ptr_array_unref);
	g_clear_pointer(&entry->target, target_unref);
}

void dir_cache_free(struct dir_cache *dir_cache)
{
	for (int i = 0; i < FOLDERS_KEPT; i++)
		cached_listing_clear(&dir_cache->entries[i]);
	g_free(dir_cache);
}

/* The folder's entry, or else the one that has gone unused for longest. */
static struct cached_listing *entry_for(const struct node *folder)
{
	struct cached_listing *entries = folder->tree->dir_cache->entries, *oldest = entries;

	for (struct cached_listing *entry = entries; entry < entries + FOLDERS_KEPT; entry++) {
		if (entry->folder == folder->inode)
			return entry;
		if (entry->confirmed < oldest->confirmed)
			oldest = entry;
	}
	return oldest;
}

bool dir_cache_add(struct node *folder, struct target *target, GPtrArray *names)
{
	/* Cleared after the lock is released. */
	__attribute__((cleanup(cached_listing_clear))) struct cached_listing old = {0};
	HOLD(folder->tree);
	struct cached_listing *entry = entry_for(folder);

	if (entry->folder == folder->inode && entry->names == names)
		return true;
	old = *entry;
	*entry = (struct cached_listing){.folder = folder->inode,
					 .target = target_ref(target),
					 .names = g_ptr_array_ref(names),
					 .confirmed = record_clock()};
	return false;
}

static int compare_name(const void *name, const void *listed)
{
	return strcmp(name, *(const char *const *)listed);
}

static const char *find_name(const GPtrArray *names, const char *name)
{
	if (!names->len)
		return NULL;

	const char **found = bsearch(name, names->pdata, names->len, sizeof(*found), compare_name);
	return found ? *found : NULL;
}

/* Counts the look-up, and returns how many different names have come without a pause; or 0. */
static unsigned confirm(struct node *folder, const struct target *target, const char *name)
{
	HOLD(folder->tree);
	struct cached_listing *entry = entry_for(folder);
	uint64_t now = record_clock();

	if (entry->folder != folder->inode)
		return 0;
	if (entry->target != target || now - entry->confirmed > PAUSE_NS)
		entry->names_in_a_row = 0;

	const char *listed = entry->target == target ? find_name(entry->names, name) : NULL;
	if (!listed)
		return 0;
	entry->names_in_a_row += listed != entry->latest || !entry->names_in_a_row;
	entry->latest = listed;
	entry->confirmed = now;
	return entry->names_in_a_row;
}

bool dir_cache_confirms(struct node *folder, const struct target *target, const char *name)
{
	unsigned count = confirm(folder, target, name);

	/* While it reads the names from its cache, the kernel never asks for READDIRPLUS. */
	if (count == SWEEP_NAMES)
		fuse_lowlevel_notify_inval_inode(folder->tree->session, node_id(folder), 0, 0);
	return count;
}

static const struct cached_listing *swept_entry(const struct node *folder, uint64_t within_ns)
{
	const struct cached_listing *entry = entry_for(folder);
	bool is_swept = entry->folder == folder->inode && entry->names_in_a_row >= SWEEP_NAMES;

	return is_swept && record_clock() - entry->confirmed < within_ns ? entry : NULL;
}

bool dir_cache_is_swept(const struct node *folder)
{
	HOLD(folder->tree);
	return swept_entry(folder, PAUSE_NS);
}

bool dir_cache_vouches(struct node *folder, const char *name)
{
	HOLD(folder->tree);
	const struct cached_listing *entry = swept_entry(folder, MOMENT_NS);

	return entry && find_name(entry->names, name);
}

#include "fs/tree/dir_cache.h"

#include <stdlib.h>

#define FOLDERS_KEPT 4
#define SWEEP_NAMES 100

struct page {
	uint64_t folder; /* its inode */
	struct target *target;
	GPtrArray *names;
	uint64_t confirmed; /* when the folder last led to `target` */
	const char *latest; /* the name that was last looked up */
	unsigned names_in_a_row;
};

struct dir_cache {
	struct page pages[FOLDERS_KEPT];
};

struct dir_cache *dir_cache_new(void)
{
	return g_new0(struct dir_cache, 1);
}

static void page_clear(struct page *page)
{
	g_clear_pointer(&page->names, g_ptr_array_unref);
	g_clear_pointer(&page->target, target_unref);
}

void dir_cache_free(struct dir_cache *dir_cache)
{
	for (int i = 0; i < FOLDERS_KEPT; i++)
		page_clear(&dir_cache->pages[i]);
	g_free(dir_cache);
}

/* The folder's page, or else the one that has gone unused for longest. */
static struct page *page_for(const struct node *folder)
{
	struct page *pages = folder->tree->dir_cache->pages, *oldest = pages;

	for (struct page *page = pages; page < pages + FOLDERS_KEPT; page++) {
		if (page->folder == folder->inode)
			return page;
		if (page->confirmed < oldest->confirmed)
			oldest = page;
	}
	return oldest;
}

bool dir_cache_add(struct node *folder, struct target *target, GPtrArray *names)
{
	/* Cleared after the lock is released. */
	__attribute__((cleanup(page_clear))) struct page old = {0};
	HOLD(folder->tree);
	struct page *page = page_for(folder);

	if (page->folder == folder->inode && page->names == names)
		return true;
	old = *page;
	*page = (struct page){.folder = folder->inode,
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
	struct page *page = page_for(folder);
	uint64_t now = record_clock();

	if (page->folder != folder->inode)
		return 0;
	if (page->target != target || now - page->confirmed > PAUSE_NS)
		page->names_in_a_row = 0;

	const char *listed = page->target == target ? find_name(page->names, name) : NULL;
	if (!listed)
		return 0;
	page->names_in_a_row += listed != page->latest || !page->names_in_a_row;
	page->latest = listed;
	page->confirmed = now;
	return page->names_in_a_row;
}

bool dir_cache_confirms(struct node *folder, const struct target *target, const char *name)
{
	unsigned count = confirm(folder, target, name);

	/* While it reads the names from its cache, the kernel never asks for READDIRPLUS. */
	if (count == SWEEP_NAMES)
		fuse_lowlevel_notify_inval_inode(folder->tree->session, node_id(folder), 0, 0);
	return count;
}

static const struct page *swept_page(const struct node *folder, uint64_t within_ns)
{
	const struct page *page = page_for(folder);
	bool is_swept = page->folder == folder->inode && page->names_in_a_row >= SWEEP_NAMES;

	return is_swept && record_clock() - page->confirmed < within_ns ? page : NULL;
}

bool dir_cache_is_swept(const struct node *folder)
{
	HOLD(folder->tree);
	return swept_page(folder, PAUSE_NS);
}

bool dir_cache_vouches(struct node *folder, const char *name)
{
	HOLD(folder->tree);
	const struct page *page = swept_page(folder, MOMENT_NS);

	return page && find_name(page->names, name);
}

#include "fs/tree/core/attributes.h"

#include "fs/record/record.h"
#include "fs/tree/core/dir_cache.h"

#define FOREVER 86400.0
#define BUSY_LOOKUPS 500
#define BLOCK_SIZE (256 << 10)

static bool is_busy(struct node *node)
{
	HOLD(node->tree);
	uint64_t now = record_clock();

	node->lookups_in_a_row =
		now - node->last_lookup < PAUSE_NS ? node->lookups_in_a_row + 1 : 0;
	node->last_lookup = now;
	return node->lookups_in_a_row > BUSY_LOOKUPS;
}

/*
 * Most names come and go with files, processes and probes, so the kernel must ask each time. But
 * `ls -l` walks the whole path three times for each of 50,000 names; such folders get a moment.
 */
static double name_lifetime(struct node *node)
{
	if (node->is_fixed)
		return FOREVER;
	if (!S_ISDIR(node->kind->mode) || node->probe)
		return 0;
	return dir_cache_is_swept(node->parent) || is_busy(node) ? MOMENT_NS / 1e9 : 0;
}

double node_attribute_lifetime(const struct node *node)
{
	return node->kind->measure ? 0 : FOREVER;
}

struct stat node_describe(struct node *node)
{
	struct stat about = {
		.st_ino = node->inode,
		.st_mode = node->kind->mode,
		.st_nlink = 1, /* on a folder, this tells `find` not to count its subfolders */
		.st_blksize = BLOCK_SIZE,
		.st_atim = node->tree->mounted,
		.st_mtim = node->tree->mounted,
		.st_ctim = node->tree->mounted,
	};

	if (node->kind->measure)
		node->kind->measure(node, &about);
	about.st_blocks = (about.st_size + 511) / 512; /* or `cp` and `grep` look for holes */
	return about;
}

struct fuse_entry_param node_entry(struct node *node)
{
	return (struct fuse_entry_param){
		.ino = node_id(node),
		.attr = node_describe(node),
		.attr_timeout = node_attribute_lifetime(node),
		.entry_timeout = name_lifetime(node),
	};
}

#include "fs/tree/roster.h"

#include <stdlib.h>

#define SWEEP_NAMES 100

struct roster {
	uint64_t folder; /* its inode */
	struct target *target;
	GPtrArray *names;
	uint64_t confirmed; /* when the folder last led to `target` */
	const char *latest; /* the name that was last looked up */
	unsigned names_in_a_row;
};

struct roster *roster_new(void)
{
	return g_new0(struct roster, 1);
}

void roster_free(struct roster *roster)
{
	g_clear_pointer(&roster->names, g_ptr_array_unref);
	g_clear_pointer(&roster->target, target_unref);
	g_free(roster);
}
DEFINE_OWNED(roster, roster_free)

bool roster_replace(struct node *folder, struct target *target, GPtrArray *names)
{
	owned(roster) old = roster_new(); /* freed after the lock is released */
	HOLD(folder->tree);
	struct roster *roster = folder->tree->roster;

	*old = *roster;
	*roster = (struct roster){
		folder->inode, target_ref(target), g_ptr_array_ref(names), 0, NULL, 0};
	return old->folder == folder->inode && old->names == names;
}

static int compare_name(const void *name, const void *listed)
{
	return strcmp(name, *(const char *const *)listed);
}

static const char *find_name(const struct roster *roster, const char *name)
{
	const GPtrArray *names = roster->names;
	const char **found =
		names->len ? bsearch(name, names->pdata, names->len, sizeof(*found), compare_name)
			   : NULL;

	return found ? *found : NULL;
}

/* Counts the look-up, and returns how many different names have come without a pause; or 0. */
static unsigned confirm(struct node *folder, const struct target *target, const char *name)
{
	HOLD(folder->tree);
	struct roster *roster = folder->tree->roster;
	uint64_t now = record_clock();

	if (roster->folder != folder->inode)
		return 0;
	if (roster->target != target || now - roster->confirmed > PAUSE_NS)
		roster->names_in_a_row = 0;

	const char *listed = roster->target == target ? find_name(roster, name) : NULL;
	if (!listed)
		return 0;
	roster->names_in_a_row += listed != roster->latest || !roster->names_in_a_row;
	roster->latest = listed;
	roster->confirmed = now;
	return roster->names_in_a_row;
}

bool roster_confirms(struct node *folder, const struct target *target, const char *name)
{
	unsigned count = confirm(folder, target, name);

	/* While it reads the names from its cache, the kernel never asks for READDIRPLUS. */
	if (count == SWEEP_NAMES)
		fuse_lowlevel_notify_inval_inode(folder->tree->session, node_id(folder), 0, 0);
	return count;
}

static bool is_swept(const struct node *folder, uint64_t within_ns)
{
	const struct roster *roster = folder->tree->roster;

	return roster->folder == folder->inode && roster->names_in_a_row >= SWEEP_NAMES &&
	       record_clock() - roster->confirmed < within_ns;
}

bool roster_is_swept(const struct node *folder)
{
	HOLD(folder->tree);
	return is_swept(folder, PAUSE_NS);
}

bool roster_vouches(struct node *folder, const char *name)
{
	HOLD(folder->tree);
	return is_swept(folder, MOMENT_NS) && find_name(folder->tree->roster, name);
}

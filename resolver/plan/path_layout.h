/* Where the running kernel keeps what the path of a file is made of. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Those of each struct are next to each other. */
enum path_member {
	TASK_FS,
	FS_ROOT,
	PATH_MNT,
	PATH_DENTRY,

	DENTRY_SEQ,
	DENTRY_HASH_PPREV,
	DENTRY_PARENT,
	DENTRY_NAME_LEN,
	DENTRY_NAME,
	DENTRY_INODE,
	DENTRY_OP,
	DENTRY_SB,

	MOUNT_PARENT,
	MOUNT_MOUNTPOINT,
	MOUNT_VFSMOUNT,
	MOUNT_ROOT,
	MOUNT_SB,
	MOUNT_NS,
	MOUNT_LISTED, /* what the list of its superblock's mounts points to */
	MOUNT_NEXT,   /* in that list */

	OP_DNAME,
	SB_MAGIC,
	SB_ID,
	SB_MOUNTS,
	INODE_INO,
	INODE_PRIVATE,
	NS_OPS,
	NS_OPS_NAME,
	PATH_MEMBERS,
};

/* The members of these two end within so many bytes. */
#define MOST_DENTRY_BYTES 320
#define MOST_MOUNT_BYTES 576

struct path_layout {
	uint16_t is_of_dentry; /* the field's address is a dentry's, and not a struct path's */
	uint16_t offsets[PATH_MEMBERS];
};

static inline bool path_layout_is_sound(const struct path_layout *layout)
{
	for (enum path_member member = DENTRY_SEQ; member <= MOUNT_NEXT; member++)
		if (layout->offsets[member] + sizeof(uint64_t) >
		    (member <= DENTRY_SB ? MOST_DENTRY_BYTES : MOST_MOUNT_BYTES))
			return false;
	return true;
}

/* Putting the tree into the mount table, and taking it out again without touching another mount. */
#pragma once

#include "fs/tree/core/tree.h"

struct mountpoint {
	char *path;
	dev_t device;
	struct fuse_session *session;
};

/* Whether this process may mount and probe at all. */
bool mountpoint_check_rights(GError **error);
bool mountpoint_check_fuse(GError **error);

/* Clears away a dead probefs that was left on the folder. */
struct mountpoint *mountpoint_mount(const char *path, struct tree *tree, GError **error);

/* Whether it is still in this mount namespace. A lazy unmount tells the daemon nothing. */
bool mountpoint_is_mounted(const struct mountpoint *mountpoint);

/* Ends the connection, so that whoever waits on it returns, and detaches the mount. */
void mountpoint_unmount(const struct mountpoint *mountpoint);

void mountpoint_free(struct mountpoint *mountpoint);
DEFINE_OWNED(mountpoint, mountpoint_free)

#include "fs/daemon/mountpoint.h"

#include "fs/system/mounts.h"
#include "fs/tree/operations.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

bool mountpoint_check_rights(GError **error)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	if (geteuid() != 0)
		return refuse(error, EPERM, "only root may probe; run it with sudo");
	syscall(SYS_capget, &header, sets);
	if (!(sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN)))
		return refuse(error, EPERM,
			      "this process lacks CAP_SYS_ADMIN, which mounting and probing need; "
			      "give it to the service or the container");
	return true;
}

bool mountpoint_check_fuse(GError **error)
{
	owned_fd device = open("/dev/fuse", O_RDWR | O_CLOEXEC);

	return device >= 0 ||
	       refuse(error, EOPNOTSUPP,
		      "cannot open /dev/fuse: %s; run \"modprobe fuse\", or give the "
		      "container that device",
		      g_strerror(errno));
}

/* The device of the probefs that is on top at `path`, or 0. */
static dev_t probefs_at(const char *path)
{
	g_autoptr(GArray) mounts = mounts_read();

	for (unsigned i = mounts->len; i-- > 0;) {
		const struct mount *mount = &g_array_index(mounts, struct mount, i);

		if (strcmp(mount->path, path) == 0)
			return strcmp(mount->type, PROBEFS_TYPE) == 0 ? mount->device : 0;
	}
	return 0;
}

static void detach_if_dead(const char *path)
{
	struct statfs about;

	if (probefs_at(path) && statfs(path, &about) < 0 &&
	    (errno == ENOTCONN || errno == ECONNABORTED))
		umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW);
}

/* As the mount table spells it. A dead mount cannot be resolved, but its folder can. */
static char *resolve(const char *typed)
{
	g_autofree char *whole = realpath(typed, NULL);
	g_autofree char *absolute = g_canonicalize_filename(typed, NULL);
	g_autofree char *folder = g_path_get_dirname(absolute);
	g_autofree char *name = g_path_get_basename(absolute);
	g_autofree char *resolved = realpath(folder, NULL);

	return whole ? g_strdup(whole) : g_build_filename(resolved ? resolved : folder, name, NULL);
}

static bool prepare(const char *path, GError **error)
{
	detach_if_dead(path);
	if (probefs_at(path))
		return refuse(error, EBUSY,
			      "probefs is mounted on %s already; use it, or umount it first", path);
	return g_file_test(path, G_FILE_TEST_IS_DIR) ||
	       refuse(error, ENOENT, "there is no folder %s to mount on; make one with mkdir",
		      path);
}

struct mountpoint *mountpoint_mount(const char *path, struct tree *tree, GError **error)
{
	char *words[] = {"probefs", "-o", "fsname=probefs,subtype=probefs,nosuid,nodev,noexec"};
	struct fuse_args arguments = FUSE_ARGS_INIT(G_N_ELEMENTS(words), words);
	g_autofree char *resolved = resolve(path);

	if (!prepare(resolved, error))
		return NULL;

	struct fuse_session *session =
		fuse_session_new(&arguments, &tree_operations, sizeof(tree_operations), tree);
	fuse_opt_free_args(&arguments);
	if (!session || fuse_session_mount(session, resolved) < 0) {
		refuse(error, EPERM, "cannot mount on %s; see the message above", resolved);
		g_clear_pointer(&session, fuse_session_destroy);
		return NULL;
	}

	struct mountpoint *mountpoint = g_new(struct mountpoint, 1);
	mountpoint->device = probefs_at(resolved);
	tree->mount_point = g_strdup(resolved);
	mountpoint->path = g_steal_pointer(&resolved);
	mountpoint->session = tree->session = session;
	return mountpoint;
}

bool mountpoint_is_mounted(const struct mountpoint *mountpoint)
{
	g_autoptr(GArray) mounts = mounts_read();

	for (unsigned i = 0; i < mounts->len; i++)
		if (g_array_index(mounts, struct mount, i).device == mountpoint->device)
			return true;
	return !mounts->len; /* the table could not be read */
}

static bool is_connected(const struct mountpoint *mountpoint)
{
	struct pollfd connection = {.fd = fuse_session_fd(mountpoint->session)};

	return poll(&connection, 1, 0) == 0;
}

void mountpoint_unmount(const struct mountpoint *mountpoint)
{
	/* While the connection lives, no other mount can have been given its device number. */
	if (!is_connected(mountpoint))
		detach_if_dead(mountpoint->path);
	else if (probefs_at(mountpoint->path) == mountpoint->device)
		umount2(mountpoint->path, MNT_FORCE | MNT_DETACH | UMOUNT_NOFOLLOW);
}

void mountpoint_free(struct mountpoint *mountpoint)
{
	mountpoint_unmount(mountpoint);

	/* On a live connection libfuse would unmount whatever is on the path by now. */
	if (!is_connected(mountpoint))
		fuse_session_unmount(mountpoint->session);
	fuse_session_destroy(mountpoint->session);
	g_free(mountpoint->path);
	g_free(mountpoint);
}

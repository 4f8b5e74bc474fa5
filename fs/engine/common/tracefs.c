#include "fs/engine/common/tracefs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

/* The usual mount, or else one that is attached nowhere and ends with its descriptor. */
static int open_filesystem(const char *type, const char *usual_path, unsigned long magic)
{
	struct statfs about;

	if (statfs(usual_path, &about) == 0 && (unsigned long)about.f_type == magic &&
	    access(usual_path, W_OK) == 0)
		return open(usual_path, O_PATH | O_CLOEXEC);

	owned_fd context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
}

static struct flock owner_lock(uint32_t owner, short type)
{
	return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = owner, .l_len = 1};
}

bool tracefs_owner_alive(const struct tracefs *tracefs, uint32_t owner)
{
	struct flock lock = owner_lock(owner, F_WRLCK);

	return fcntl(tracefs->lock_file, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

static bool claim_owner(struct tracefs *tracefs, GError **error)
{
	tracefs->lock_file = openat(tracefs->folder, "README", O_RDONLY | O_CLOEXEC);
	if (tracefs->lock_file < 0) /* a kernel that boots in lockdown leaves tracefs empty */
		return refuse_from_kernel(error, errno == ENOENT ? EPERM : errno, "use tracefs");

	tracefs->owner = g_random_int();
	tracefs->group = g_strdup_printf(OWNER_PREFIX "%08x", tracefs->owner);
	struct flock lock = owner_lock(tracefs->owner, F_RDLCK);
	if (fcntl(tracefs->lock_file, F_OFD_SETLK, &lock) < 0)
		return refuse_from_kernel(error, errno, "take a lock in tracefs");
	return true;
}

struct tracefs *tracefs_open(GError **error)
{
	owned(tracefs) tracefs = g_new0(struct tracefs, 1);

	tracefs->batches = batches_new();
	tracefs->lock_file = tracefs->debugfs = -1;
	tracefs->folder = open_filesystem("tracefs", "/sys/kernel/tracing", TRACEFS_MAGIC);
	if (tracefs->folder < 0) {
		if (errno == ENODEV)
			refuse(error, EOPNOTSUPP,
			       "this kernel has no tracefs; it needs CONFIG_FTRACE");
		else
			refuse(error, EPERM,
			       "tracefs is not at /sys/kernel/tracing and cannot be mounted: %s; "
			       "give a container the host's, with CAP_SYS_ADMIN and write access",
			       g_strerror(errno));
		return NULL;
	}
	if (!claim_owner(tracefs, error))
		return NULL;

	owned_fd events = openat(tracefs->folder, "trace_clock", O_WRONLY | O_APPEND | O_CLOEXEC);
	if (events < 0) {
		refuse_from_kernel(error, errno, "write to tracefs");
		return NULL;
	}
	tracefs->path = g_strdup_printf("/proc/self/fd/%d", tracefs->folder);
	tracefs->debugfs = open_filesystem("debugfs", "/sys/kernel/debug", DEBUGFS_MAGIC);
	if (tracefs->debugfs >= 0)
		tracefs->debugfs_path = g_strdup_printf("/proc/self/fd/%d", tracefs->debugfs);
	tracefs->has_kprobes = faccessat(tracefs->folder, "kprobe_events", F_OK, 0) == 0;
	tracefs->has_uprobes = faccessat(tracefs->folder, "uprobe_events", F_OK, 0) == 0;
	return g_steal_pointer(&tracefs);
}

void tracefs_close(struct tracefs *tracefs)
{
	owned_close(&tracefs->lock_file);
	owned_close(&tracefs->debugfs);
	owned_close(&tracefs->folder);
	g_free(tracefs->path);
	g_free(tracefs->debugfs_path);
	g_free(tracefs->group);
	batches_free(tracefs->batches);
	g_free(tracefs);
}

/* kprobe_profile leaves out the group, so the event's own name is unique too. */
char *tracefs_new_event(struct tracefs *tracefs)
{
	return g_strdup_printf("%s/%s_%d", tracefs->group, tracefs->group,
			       g_atomic_int_add(&tracefs->serial, 1) + 1);
}

unsigned tracefs_event_id(const struct tracefs *tracefs, const char *event, GError **error)
{
	g_autofree char *path = g_build_filename("events", event, "id", NULL);
	g_autofree char *id = tracefs_read(tracefs, path, error);

	return id ? g_ascii_strtoull(id, NULL, 10) : 0;
}

char *tracefs_read(const struct tracefs *tracefs, const char *path, GError **error)
{
	owned_fd file = openat(tracefs->folder, path, O_RDONLY | O_CLOEXEC);
	g_autoptr(GString) text = g_string_new(NULL);
	char block[4096];
	ssize_t size = -1;

	while (file >= 0 && (size = read(file, block, sizeof(block))) > 0)
		g_string_append_len(text, block, size);
	if (size < 0) {
		refuse_from_kernel(error, errno, "read %s in tracefs", path);
		return NULL;
	}
	return g_string_free(g_steal_pointer(&text), FALSE);
}

bool tracefs_write(const struct tracefs *tracefs, const char *path, const char *text)
{
	owned_fd file = openat(tracefs->folder, path, O_WRONLY | O_APPEND | O_CLOEXEC);

	return file >= 0 && write(file, text, strlen(text)) >= 0;
}

bool tracefs_delete_event(const struct tracefs *tracefs, const char *path, const char *event)
{
	g_autofree char *text = g_strconcat("-:", event, NULL);

	return tracefs_write(tracefs, path, text);
}

void tracefs_describe(const struct tracefs *tracefs, GString *text)
{
	struct utsname system;

	uname(&system);
	g_string_append_printf(text, "kernel %s %s\n", system.release, system.machine);
	g_string_append_printf(
		text, "kprobes %s\n",
		tracefs->has_kprobes
			? "yes"
			: "no: kernel/ is empty; it needs a kernel with CONFIG_KPROBE_EVENTS");
	g_string_append_printf(text, "uprobes %s\n",
			       tracefs->has_uprobes
				       ? "yes"
				       : "no: programs need a kernel with CONFIG_UPROBE_EVENTS");
	g_string_append_printf(text, "perf_events %s\n",
			       access("/proc/sys/kernel/perf_event_paranoid", F_OK) == 0
				       ? "yes"
				       : "no: probes need a kernel with CONFIG_PERF_EVENTS");
}

#include "fs/tree/operations.h"

#include "fs/probe/report.h"
#include "fs/system/work.h"
#include "fs/tree/core/attributes.h"
#include "fs/tree/core/errors.h"
#include "fs/tree/core/listing.h"
#include "fs/tree/core/text_file.h"
#include "fs/tree/probes/probe_folder.h"
#include "fs/tree/probes/stream_nodes.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/fuse.h>
#include <poll.h>

static struct node *node_of(fuse_req_t request, fuse_ino_t id)
{
	return node_from_id(fuse_req_userdata(request), id);
}

static struct handle *handle_of(const struct fuse_file_info *file)
{
	return GSIZE_TO_POINTER(file->fh);
}

static pid_t caller_of(fuse_req_t request)
{
	return fuse_req_ctx(request)->pid;
}

/* A request that can take long concludes its work before any reply: see fs/daemon/requests.c. */
static void reply_code(fuse_req_t request, int code)
{
	work_conclude();
	fuse_reply_err(request, code);
}

/* One without a message has been reported before. */
static void reply_refusal(fuse_req_t request, const struct node *node, const char *name,
			  const GError *error)
{
	work_conclude();
	fuse_reply_err(request, *error->message ? errors_report(node, name, error,
								caller_of(request), AUDIENCE_CALLER)
						: error->code);
}

/* The reference becomes the kernel's. */
static void reply_entry(fuse_req_t request, struct node *node)
{
	struct fuse_entry_param entry = node_entry(node);

	work_conclude();
	if (fuse_reply_entry(request, &entry) != 0)
		node_drop(node);
}

static void on_init(G_GNUC_UNUSED void *tree, struct fuse_conn_info *connection)
{
	connection->want &= ~(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_ASYNC_DIO);
}

static void on_lookup(fuse_req_t request, fuse_ino_t id, const char *name)
{
	struct node *folder = node_of(request, id);
	g_autoptr(GError) error = NULL;
	struct node *node = node_lookup(folder, name, &error);

	work_conclude();
	if (node)
		reply_entry(request, node);
	else if (error && *name != '.') /* shells and prompts look for dot files everywhere */
		fuse_reply_err(request, errors_report(folder, name, error, caller_of(request),
						      error->code == ENOENT ? AUDIENCE_LOG
									    : AUDIENCE_CALLER));
	else
		fuse_reply_err(request, ENOENT);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t count)
{
	node_forget(node_of(request, id), count);
	fuse_reply_none(request);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct node *node = node_of(request, id);
	struct stat about = node_describe(node);

	if (file && handle_of(file)->kind->measure)
		handle_of(file)->kind->measure(handle_of(file), &about);
	else
		text_file_measure_for(caller_of(request), node, &about);
	work_conclude();
	fuse_reply_attr(request, &about, node_attribute_lifetime(node));
}

static bool truncate_file(struct node *node, struct handle *handle, off_t size, GError **error)
{
	if (handle && handle->edit)
		return handle_truncate(handle, size, error);
	return !node->kind->truncate || node->kind->truncate(node, size, error);
}

/* Times, owner and mode are accepted and not kept, so that `touch` and `cp` work. */
static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int changes,
		       struct fuse_file_info *file)
{
	struct node *node = node_of(request, id);
	bool truncates = changes & FUSE_SET_ATTR_SIZE;
	g_autoptr(GError) error = NULL;

	if (truncates && !(node->kind->mode & S_IWUSR))
		reply_code(request, EACCES);
	else if (truncates &&
		 !truncate_file(node, file ? handle_of(file) : NULL, wanted->st_size, &error))
		reply_refusal(request, node, NULL, error);
	else
		on_getattr(request, id, NULL);
}

static void on_readlink(fuse_req_t request, fuse_ino_t id)
{
	struct node *node = node_of(request, id);
	g_autoptr(GError) error = NULL;
	g_autofree char *destination = node->kind->readlink(node, &error);

	work_conclude();
	if (destination)
		fuse_reply_readlink(request, destination);
	else
		fuse_reply_err(request, error->code);
}

static struct node *create(struct node *folder, const char *name, mode_t type, GError **error)
{
	struct child child;

	if (folder->kind->create)
		return folder->kind->create(folder, name, type, error);

	/* As from `mkdir -p` with a mistyped function: the lookup knows best what is wrong. */
	if (folder->kind->lookup)
		folder->kind->lookup(folder, name, &child, error);
	if (!*error)
		refuse(error, EINVAL,
		       "nothing can be made here; a probe goes in a function's folder, as in "
		       "kernel/vfs_write/entry");
	return NULL;
}

static void warn_maker(fuse_req_t request, const struct node *node)
{
	g_autofree char *warning = node && node->probe ? report_warning(node->probe) : NULL;

	errors_tell(node, warning, caller_of(request), false);
}

/* `cp -r` cannot write over files that a new folder has already, and would leave the defaults. */
static struct node *make_folder(struct node *folder, const char *name, mode_t mode, GError **error)
{
	if (!(mode & PROBE_MARK))
		return create(folder, name, S_IFDIR, error);
	refuse(error, EINVAL,
	       "a probe's folder cannot be copied; make one with plain mkdir, and "
	       "copy " SETTING_NAMES " into it");
	return NULL;
}

static void on_mkdir(fuse_req_t request, fuse_ino_t id, const char *name, mode_t mode)
{
	struct node *folder = node_of(request, id);
	g_autoptr(GError) error = NULL;
	struct node *node = make_folder(folder, name, mode, &error);

	warn_maker(request, node);
	if (node)
		reply_entry(request, node);
	else
		reply_refusal(request, folder, name, error);
}

static bool open_file(struct node *node, struct fuse_file_info *file, GError **error)
{
	struct handle *handle;

	if ((file->flags & O_ACCMODE) != O_RDONLY && !(node->kind->mode & S_IWUSR))
		return refuse(error, EACCES,
			      "this file is read-only; the settings are " SETTING_NAMES);
	handle = node->kind->open ? node->kind->open(node, file->flags, error)
				  : text_file_open(node, error);
	if (handle && (file->flags & O_TRUNC) && node->kind == &log_kind)
		node->kind->truncate(node, 0, NULL);
	file->fh = (uintptr_t)handle;
	file->direct_io = 1;
#if FUSE_VERSION >= FUSE_MAKE_VERSION(3, 11)
	file->noflush = handle && !handle->edit;
#endif
	return handle;
}

static void note_opener(fuse_req_t request, const struct fuse_file_info *file)
{
	HOLD(handle_of(file)->node->tree);
	handle_of(file)->opener = caller_of(request);
}

static void on_create(fuse_req_t request, fuse_ino_t id, const char *name,
		      G_GNUC_UNUSED mode_t mode, struct fuse_file_info *file)
{
	struct node *folder = node_of(request, id);
	g_autoptr(GError) error = NULL;
	struct node *node = create(folder, name, S_IFREG, &error);

	file->flags &= ~O_TRUNC; /* it has the default args already */
	if (node && !open_file(node, file, &error)) {
		node->kind->remove(node, NULL);
		g_clear_pointer(&node, node_drop);
	}
	if (!node) {
		reply_refusal(request, folder, name, error);
		return;
	}

	struct fuse_entry_param entry = node_entry(node);
	warn_maker(request, node);
	note_opener(request, file);
	work_conclude();
	if (fuse_reply_create(request, &entry, file) != 0) {
		handle_close(handle_of(file));
		node_drop(node);
	}
}

/*
 * `rm -r` holds a probe's folder open and unlinks `events` before the settings. Resetting those on
 * its way would let a probe that is about to go run without its filter and scope.
 */
static bool is_part_of_removal(struct node *node, pid_t caller)
{
	HOLD(node->tree);
	struct handle *folder = node->parent->probe ? handle_opened_by(node->parent, caller) : NULL;

	if (folder && node->kind == &events_link_kind)
		folder->is_being_emptied = true;
	return folder && folder->is_being_emptied;
}

static void on_remove(fuse_req_t request, fuse_ino_t id, const char *name)
{
	struct node *folder = node_of(request, id);
	g_autoptr(GError) error = NULL;
	owned(node) node = node_lookup(folder, name, NULL);

	if (!node)
		reply_code(request, ENOENT);
	else if (!node->kind->remove)
		reply_code(request, EPERM);
	else if (is_part_of_removal(node, caller_of(request)) || node->kind->remove(node, &error))
		reply_code(request, 0);
	else
		reply_refusal(request, folder, name, error);
}

static void open_with(bool (*open)(struct node *node, struct fuse_file_info *file, GError **error),
		      fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct node *node = node_of(request, id);
	g_autoptr(GError) error = NULL;

	if (!open(node, file, &error)) {
		reply_refusal(request, node, NULL, error);
		return;
	}
	errors_tell(node, handle_of(file)->notice, caller_of(request), S_ISDIR(node->kind->mode));
	note_opener(request, file);
	work_conclude();
	if (fuse_reply_open(request, file) != 0)
		handle_close(handle_of(file));
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	open_with(open_file, request, id, file);
}

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	open_with(listing_open, request, id, file);
}

static void on_read(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t id, size_t size, off_t offset,
		    struct fuse_file_info *file)
{
	handle_of(file)->kind->read(handle_of(file), request, size, offset, file->flags);
}

static void on_readdirplus(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t id, size_t size,
			   off_t offset, struct fuse_file_info *file)
{
	listing_read_plus(handle_of(file), request, size, offset);
}

static void on_write(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t id, const char *bytes,
		     size_t size, G_GNUC_UNUSED off_t offset, struct fuse_file_info *file)
{
	struct handle *handle = handle_of(file);
	g_autoptr(GError) error = NULL;

	if (!handle->edit)
		refuse(&error, EINVAL, "only events go into a log; to clear it, use : > log");

	bool is_written = handle->edit && handle_write(handle, bytes, size, &error);
	work_conclude();
	if (is_written)
		fuse_reply_write(request, size);
	else
		reply_refusal(request, handle->node, NULL, error);
}

static void on_poll(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t id, struct fuse_file_info *file,
		    struct fuse_pollhandle *poller)
{
	struct handle *handle = handle_of(file);
	bool is_readable = true;

	if (handle->kind->poll)
		is_readable = handle->kind->poll(handle, poller);
	else if (poller)
		fuse_pollhandle_destroy(poller);
	fuse_reply_poll(request, POLLOUT | POLLWRNORM | (is_readable ? POLLIN | POLLRDNORM : 0));
}

static void on_flush(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t id, struct fuse_file_info *file)
{
	struct handle *handle = handle_of(file);
	g_autoptr(GError) error = NULL;

	if (!handle->edit || handle_flush(handle, caller_of(request), &error))
		reply_code(request, 0);
	else
		reply_refusal(request, handle->node, NULL, error);
}

static void on_release(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t id, struct fuse_file_info *file)
{
	struct handle *handle = handle_of(file);
	g_autoptr(GError) error = NULL;

	if (handle->edit && !handle_finish(handle, &error))
		errors_report(handle->node, NULL, error, handle->opener, AUDIENCE_CALLER);
	handle_close(handle);
	fuse_reply_err(request, 0);
}

static void on_statfs(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t id)
{
	fuse_reply_statfs(request, &(struct statvfs){.f_bsize = 512, .f_namemax = NAME_MAX});
}

bool operation_may_change_setting(const struct fuse_in_header *request)
{
	const void *body = request + 1;
	const struct handle *handle;

	switch (request->opcode) {
	case FUSE_SETATTR:
		return ((const struct fuse_setattr_in *)body)->valid & FATTR_SIZE;
	case FUSE_FLUSH:
		handle = GSIZE_TO_POINTER(((const struct fuse_flush_in *)body)->fh);
		return handle->edit;
	case FUSE_RELEASE:
		handle = GSIZE_TO_POINTER(((const struct fuse_release_in *)body)->fh);
		return handle->edit;
	default:
		return false;
	}
}

const struct fuse_lowlevel_ops tree_operations = {
	.init = on_init,
	.lookup = on_lookup,
	.forget = on_forget,
	.getattr = on_getattr,
	.setattr = on_setattr,
	.readlink = on_readlink,
	.mkdir = on_mkdir,
	.create = on_create,
	.unlink = on_remove,
	.rmdir = on_remove,
	.open = on_open,
	.opendir = on_opendir,
	.read = on_read,
	.readdir = on_read,
	.readdirplus = on_readdirplus,
	.write = on_write,
	.poll = on_poll,
	.flush = on_flush,
	.release = on_release,
	.releasedir = on_release,
	.statfs = on_statfs,
};

#include "fs/tree/core/handle.h"

#include "fs/tree/core/writers.h"

#include <fcntl.h>

#define HOLD_WRITING(handle)                                                                       \
	g_autoptr(GMutexLocker) writing = g_mutex_locker_new(&(handle)->writing)

void handle_init(struct handle *handle, const struct handle_kind *kind, struct node *node)
{
	HOLD(node->tree);

	*handle = (struct handle){.kind = kind, .node = node, .link.data = handle};
	g_mutex_init(&handle->writing);
	node->references++;
	g_queue_push_tail_link(&node->tree->handles, &handle->link);
}

void handle_close(struct handle *handle)
{
	struct node *node = handle->node;

	lock_take(&node->tree->lock);
	g_queue_unlink(&node->tree->handles, &handle->link);
	lock_release(&node->tree->lock);
	g_clear_pointer(&handle->edit, setting_edit_free);
	g_mutex_clear(&handle->writing);
	g_free(handle->notice);
	handle->kind->free(handle);
	node_drop(node);
}

struct handle *handle_opened_by(const struct node *node, pid_t thread)
{
	for (GList *link = node->tree->handles.tail; link; link = link->prev) {
		struct handle *handle = link->data;

		if (handle->node == node && handle->opener == thread)
			return handle;
	}
	return NULL;
}

void handle_edit_setting(struct handle *handle, struct probe *probe, enum setting setting,
			 int open_flags)
{
	if ((open_flags & O_ACCMODE) != O_RDONLY)
		handle->edit = setting_edit_new(probe, setting, open_flags);
}

bool handle_write(struct handle *handle, const char *bytes, size_t size, GError **error)
{
	HOLD_WRITING(handle);
	return setting_edit_write(handle->edit, bytes, size, error);
}

bool handle_truncate(struct handle *handle, off_t size, GError **error)
{
	HOLD_WRITING(handle);
	return setting_edit_truncate(handle->edit, size, error);
}

/*
 * The kernel tells of the last close only after `close` has returned, which is too late for the
 * next command. So the daemon looks for itself whether this was the last.
 */
bool handle_flush(struct handle *handle, pid_t closer, GError **error)
{
	HOLD_WRITING(handle);

	if (setting_edit_is_pending(handle->edit))
		return writers_remain(handle->node, handle->opener, closer) ||
		       setting_edit_finish(handle->edit, error);
	setting_edit_note_close(handle->edit);
	return true;
}

bool handle_finish(struct handle *handle, GError **error)
{
	HOLD_WRITING(handle);
	return setting_edit_finish(handle->edit, error);
}

#include "fs/tree/handle.h"

struct text_file {
	struct handle handle;
	GString *text;
};

void handle_init(struct handle *handle, const struct handle_kind *kind, struct node *node)
{
	HOLD(node->tree);

	*handle = (struct handle){.kind = kind, .node = node, .link.data = handle};
	node->references++;
	g_queue_push_tail_link(&node->tree->handles, &handle->link);
}

void handle_close(struct handle *handle)
{
	struct node *node = handle->node;

	lock_take(&node->tree->lock);
	g_queue_unlink(&node->tree->handles, &handle->link);
	lock_release(&node->tree->lock);
	handle->kind->free(handle);
	node_drop(node);
}

void reply_from_text(fuse_req_t request, const GString *text, size_t size, uint64_t offset)
{
	offset = MIN(offset, text->len);
	fuse_reply_buf(request, text->str + offset, MIN(size, text->len - offset));
}

static void text_read(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
		      G_GNUC_UNUSED int flags)
{
	reply_from_text(request, ((struct text_file *)handle)->text, size, offset);
}

static void text_free(struct handle *handle)
{
	g_string_free(((struct text_file *)handle)->text, TRUE);
	g_free(handle);
}

static const struct handle_kind text_handle = {.read = text_read, .free = text_free};

struct handle *text_file_open(struct node *node, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!node->kind->text(node, text, error))
		return NULL;

	struct text_file *file = g_new(struct text_file, 1);
	file->text = g_steal_pointer(&text);
	handle_init(&file->handle, &text_handle, node);
	return &file->handle;
}

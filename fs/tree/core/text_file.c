#include "fs/tree/core/text_file.h"

struct text_file {
	struct handle handle;
	GString *text;
};

static void text_read(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
		      G_GNUC_UNUSED int flags)
{
	const GString *text = ((struct text_file *)handle)->text;

	offset = MIN(offset, text->len);
	fuse_reply_buf(request, text->str + offset, MIN(size, text->len - offset));
}

static void text_free(struct handle *handle)
{
	g_string_free(((struct text_file *)handle)->text, TRUE);
	g_free(handle);
}

static void measure_snapshot(struct handle *handle, struct stat *about)
{
	about->st_size = (off_t)((struct text_file *)handle)->text->len;
	about->st_blocks = (about->st_size + 511) / 512;
}

static const struct handle_kind text_handle = {
	.read = text_read, .measure = measure_snapshot, .free = text_free};

static struct handle *open_snapshot(struct node *node, GString *text)
{
	struct text_file *file = g_new(struct text_file, 1);

	file->text = text;
	handle_init(&file->handle, &text_handle, node);
	return &file->handle;
}

struct handle *text_file_open(struct node *node, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	return node->kind->text(node, text, error) ? open_snapshot(node, g_steal_pointer(&text))
						   : NULL;
}

struct handle *text_file_open_empty(struct node *node)
{
	return open_snapshot(node, g_string_new(NULL));
}

/* `rsync` passes over a file that has the size and the second that it had. */
void text_measure_digest(struct node *node, size_t size, guint digest, struct stat *about)
{
	HOLD(node->tree);

	if (!node->modified || digest != node->digest)
		node->modified = time(NULL);
	node->digest = digest;
	about->st_size = (off_t)size;
	about->st_mtim = (struct timespec){.tv_sec = node->modified};
}

void text_measure(struct node *node, const GString *text, struct stat *about)
{
	text_measure_digest(node, text->len, g_string_hash(text), about);
}

void text_file_measure(struct node *node, struct stat *about)
{
	g_autoptr(GString) text = g_string_new(NULL);

	node->kind->text(node, text, NULL);
	text_measure(node, text, about);
}

void text_file_measure_for(pid_t thread, struct node *node, struct stat *about)
{
	HOLD(node->tree);
	struct handle *handle = node->kind->text ? handle_opened_by(node, thread) : NULL;

	if (handle && !handle->edit && node->kind->measure)
		measure_snapshot(handle, about);
}

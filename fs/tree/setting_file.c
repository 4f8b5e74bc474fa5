/* A setting as a file in a probe's folder. */
#include "fs/tree/draft.h"
#include "fs/tree/kinds.h"

#include <fcntl.h>

static bool setting_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	setting_show(node->parent->probe, node->variant, text);
	return true;
}

static struct handle *setting_open(struct node *node, int flags, GError **error)
{
	struct handle *handle = text_file_open(node, error);

	if (handle && (flags & O_ACCMODE) != O_RDONLY)
		handle->draft = draft_new(node, node->parent->probe, node->variant, flags);
	return handle;
}

static bool setting_truncate(struct node *node, off_t size, GError **error)
{
	return draft_truncate_unopened(node, node->parent->probe, node->variant, size, error);
}

static bool setting_remove(struct node *node, GError **error)
{
	return setting_truncate(node, 0, error);
}

const struct node_kind setting_kind = {
	.mode = WRITABLE_MODE,
	.text = setting_text,
	.open = setting_open,
	.measure = text_file_measure,
	.truncate = setting_truncate,
	.remove = setting_remove,
};

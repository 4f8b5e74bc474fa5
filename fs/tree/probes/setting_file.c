#include "fs/tree/probes/setting_file.h"

#include "fs/tree/core/text_file.h"

static bool setting_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	setting_show(node->parent->probe, node->variant, text);
	return true;
}

static struct handle *setting_open(struct node *node, int flags, GError **error)
{
	struct handle *handle = text_file_open(node, error);

	if (handle)
		handle_edit_setting(handle, node->parent->probe, node->variant, flags);
	return handle;
}

static bool truncate_file(struct node *node, off_t size, GError **error)
{
	return setting_truncate(node->parent->probe, node->variant, size, error);
}

static bool setting_remove(struct node *node, GError **error)
{
	return truncate_file(node, 0, error);
}

const struct node_kind setting_kind = {
	.mode = WRITABLE_MODE,
	.text = setting_text,
	.open = setting_open,
	.measure = text_file_measure,
	.truncate = truncate_file,
	.remove = setting_remove,
};

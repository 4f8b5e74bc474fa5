#include "fs/tree/probes/summary_files.h"

#include "fs/tree/core/listing.h"
#include "fs/tree/core/text_file.h"
#include "fs/tree/probes/probe_node.h"

#include <fcntl.h>

static bool summary_text(struct node *node, GString *text, G_GNUC_UNUSED GError **error)
{
	summaries_print(node->parent->probe, node->variant, text);
	return true;
}

static void summary_measure(struct node *node, struct stat *about)
{
	struct text_digest digest = summaries_measure(node->parent->probe, node->variant);

	text_measure_digest(node, digest.size, digest.hash, about);
}

const struct node_kind summary_kind = {
	.mode = READ_ONLY_MODE,
	.text = summary_text,
	.measure = summary_measure,
	.remove = remove_nothing,
};

/* It is truncated as a setting is, so that `echo comm > top` is refused and restarts nothing. */
static struct handle *top_open(struct node *node, int flags, GError **error)
{
	struct handle *handle = (flags & O_ACCMODE) == O_WRONLY ? text_file_open_empty(node)
								: text_file_open(node, error);

	if (handle)
		handle_edit_setting(handle, node->parent->probe, SETTING_TOP, flags);
	return handle;
}

static bool top_truncate(struct node *node, off_t size, GError **error)
{
	return setting_truncate(node->parent->probe, SETTING_TOP, size, error);
}

const struct node_kind top_kind = {
	.mode = WRITABLE_MODE,
	.text = summary_text,
	.open = top_open,
	.measure = summary_measure,
	.truncate = top_truncate,
	.remove = remove_nothing,
};

static const struct optional_file {
	const char *name;
	enum summary_file file;
} optional_files[] = {{"hist", FILE_HIST}, {"flame.svg", FILE_FLAME}};

bool summary_files_lookup(struct node *folder, const char *name, struct child *child,
			  GError **error)
{
	for (unsigned i = 0; i < G_N_ELEMENTS(optional_files); i++) {
		if (strcmp(name, optional_files[i].name) == 0) {
			*child = (struct child){.kind = &summary_kind,
						.variant = optional_files[i].file};
			return summaries_have(folder->probe, optional_files[i].file, error);
		}
	}
	return false;
}

bool summary_files_list(struct node *folder, struct listing *listing, G_GNUC_UNUSED GError **error)
{
	for (unsigned i = 0; i < G_N_ELEMENTS(optional_files); i++)
		if (summaries_have(folder->probe, optional_files[i].file, NULL))
			listing_add(listing, optional_files[i].name, S_IFREG);
	return true;
}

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

static struct handle *top_open(struct node *node, int flags, GError **error)
{
	return (flags & O_ACCMODE) == O_WRONLY ? text_file_open_empty(node)
					       : text_file_open(node, error);
}

static bool refuse_text(GError **error)
{
	return refuse(error, EINVAL,
		      "only counts go into top; to choose them, write to by or value, and to start "
		      "them again, use : > top");
}

static bool top_truncate(struct node *node, off_t size, GError **error)
{
	if (size)
		return refuse_text(error);
	summaries_restart(node->parent->probe);
	return true;
}

static bool top_write(struct node *node, const char *bytes, size_t size, GError **error)
{
	for (size_t i = 0; i < size; i++)
		if (!g_ascii_isspace(bytes[i]))
			return refuse_text(error);
	return top_truncate(node, 0, error);
}

const struct node_kind top_kind = {
	.mode = WRITABLE_MODE,
	.text = summary_text,
	.open = top_open,
	.measure = summary_measure,
	.write = top_write,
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

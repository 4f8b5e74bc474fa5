/* The kinds of node that more than one file names. */
#pragma once

#include "fs/tree/listing.h"

#define FOLDER_MODE (S_IFDIR | 0700)
#define PROBE_MARK S_ISVTX /* on a probe's folder; `cp -r` gives itself away by copying it */
#define LINK_MODE (S_IFLNK | 0777)
#define READ_ONLY_MODE (S_IFREG | 0400)
#define WRITABLE_MODE (S_IFREG | 0600)

extern const struct node_kind root_kind;
extern const struct node_kind errors_kind;
extern const struct node_kind kernel_kind;
extern const struct node_kind status_kind;
extern const struct node_kind probes_kind;
extern const struct node_kind bin_folder_kind;
extern const struct node_kind processes_kind;
extern const struct node_kind probe_folder_kind;
extern const struct node_kind call_folder_kind;

/* module/ and tracepoint/. The variant is an enum grouping. */
enum grouping {
	GROUPING_MODULE,
	GROUPING_SYSTEM,
};
extern const struct node_kind groups_kind;

/* The variant is an enum setting. */
extern const struct node_kind setting_kind;

/* The variant is an enum encoding. A link leads to the stream of its name with a dot in front. */
extern const struct node_kind events_kind;
extern const struct node_kind events_link_kind;
extern const struct node_kind log_kind;

/* A probe made by `touch`, and one that lasts while it is open. */
extern const struct node_kind probe_file_kind;
extern const struct node_kind live_file_kind;

/* Finds the unlisted files beside a probe made by `touch`. */
bool companion_lookup(struct node *folder, const char *name, struct child *child);

/* The text of `stats`. */
void describe_stats(const struct node *probe_node, GString *text);

/* The same without asking the kernel or the probed file, so with the reason that was last found. */
void recall_stats(const struct node *probe_node, GString *text);

/* `lookup` and `list` for every kind that has a `target`. */
bool functions_lookup(struct node *folder, const char *name, struct child *child, GError **error);
bool functions_list(struct node *folder, struct listing *listing, GError **error);

/* `remove` for a probe's own node; and for the files in it, which `rm -r` must get past. */
bool remove_probe_node(struct node *node, GError **error);
bool remove_nothing(struct node *node, GError **error);

/* The files that show a probe's summary. The variant is an enum summary_file. */
#pragma once

#include "fs/probe/summaries.h"
#include "fs/tree/core/node.h"

extern const struct node_kind summary_kind;

/* Truncating it starts them all again. */
extern const struct node_kind top_kind;

/* A probe's folder has `hist` and `flame.svg` only while its settings give them a meaning. */
bool summary_files_lookup(struct node *folder, const char *name, struct child *child,
			  GError **error);
bool summary_files_list(struct node *folder, struct listing *listing, GError **error);

/* Nests the calls that a thread made within one outermost call. */
#pragma once

#include "fs/event/event.h"

struct graph_call {
	struct event *event;	 /* of its end; or of its beginning, until that has come */
	const struct site *site; /* at which it began */
	uint64_t begun;
	int64_t frame; /* these two as in struct graph_mark */
	uint64_t caller;
};

struct call_tree {
	GPtrArray *events; /* struct event, each after those beneath it; never none */
	GString *cut;	   /* a notice of what it lacks, or empty */
};

/*
 * Takes over the events of `calls` (struct graph_call), the first of which is the outermost. Adds
 * its tree to `trees`. If that call has not ended, more may follow: those of its function's calls
 * that need not have been within it.
 */
void call_trees_build(GArray *calls, GQueue *trees);

void call_tree_note_cut(struct call_tree *tree, const char *format, ...) G_GNUC_PRINTF(2, 3);
void call_tree_free(struct call_tree *tree);

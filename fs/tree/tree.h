/*
 * The state of one mount. One lock guards all of it, the nodes, the probes and their streams
 * included; nothing that can wait on the kernel or on a file is done under it.
 */
#pragma once

#include "fs/engine/engine.h"
#include "fs/parser/pool.h"
#include "fs/stream/timeline.h"
#include "fs/system/lock.h"

#include <fuse_lowlevel.h>

struct limits {
	size_t buffer; /* 0 for a share of `memory` */
	size_t history;
	size_t memory;
	size_t probes;
	size_t sites;
	size_t readers;
	size_t setting;
	size_t overhead; /* percent of a CPU */
	struct parser_limits parse;
};

struct tree {
	/* These never change. */
	struct limits limits;
	bool explains;
	struct parser_pool *parsers;
	struct resolver *resolver;
	struct engine *engine;
	struct fuse_session *session;
	struct node *root;
	struct pump *pump;
	struct janitor *janitor;
	struct overhead *overhead;
	struct watcher *watcher;
	struct timespec mounted;

	struct lock lock;
	bool is_closing;
	GQueue nodes;	   /* all but the root, least recently used first */
	GQueue handles;	   /* of open files and folders */
	GPtrArray *probes; /* struct probe, installed, by number */
	uint64_t last_number;
	size_t probe_count; /* with those being installed or removed */
	size_t reader_count;
	struct timeline timeline;
	struct dir_cache *dir_cache;
	GQueue errors; /* lines, oldest first */
};

/* Borrows the engine and the parsers. */
struct tree *tree_new(struct engine *engine, struct parser_pool *parsers,
		      const struct limits *limits, bool explains, GError **error);

/* Refuses new probes, removes the installed ones and lets their readers finish. */
void tree_close(struct tree *tree);

/* No thread may be left. */
void tree_free(struct tree *tree);

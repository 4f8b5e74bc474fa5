/*
 * A resolver only reads files, with two exceptions: it saves the indexes that it builds, and it has
 * libdebuginfod download debug files. Both write to a cache.
 *
 * A parser process may not write or use the network. It replaces `cache_writer` with one that asks
 * the daemon, which checks the arguments and then does the work.
 */
#pragma once

#include "resolver/common/progress.h"

#include <glib.h>
#include <stdbool.h>

struct cache_writer {
	/* A cache that cannot be written only costs time, so a failure is not reported. */
	void (*save_index)(const char *path, GBytes *index);

	/* The path at which libdebuginfod keeps that debug file, or NULL. */
	char *(*download)(const char *build_id, struct progress *progress);
};

/* Does the work in this process. */
extern const struct cache_writer local_cache_writer;

/* The one that the resolvers of this process use: at first `local_cache_writer`. */
extern const struct cache_writer *cache_writer;

/* Whether DEBUGINFOD_URLS names a server. */
bool debuginfod_is_configured(void);

/* Whether `path` is one that a resolver would give an index in `cachedir`. */
bool is_index_cache_path(const char *path, const char *cachedir);

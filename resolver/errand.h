/*
 * The two things that a resolver does beyond reading files. A process that may only read has
 * another one run these errands, so their arguments are checked where they are run.
 */
#pragma once

#include "resolver/remote/delegate.h"

struct errands {
	/* A cache that cannot be written only costs time, so a failure is not reported. */
	void (*save_index)(const char *path, GBytes *index);

	/* The path at which libdebuginfod keeps that debug file, or NULL. */
	char *(*download)(const char *build_id, struct progress *progress);
};

/* Run in this process. */
extern const struct errands own_errands;

/* Those that the resolvers of this process use: at first its own. */
extern const struct errands *errands;

/* Whether DEBUGINFOD_URLS names a server. */
bool errands_may_download(void);

/* Whether `path` is one that a resolver would give an index in `cachedir`. */
bool errands_may_save(const char *path, const char *cachedir);

/* The life of a span's start. These calls wait on files and parsers. */
#pragma once

#include "fs/probe/state/internal.h"

/* Finds the point and leases its file. `since_close` must follow, once nothing is armed on it. */
struct span_start *since_open(struct probe_set *set, const char *path, const struct point *end,
			      GError **error);

/*
 * Begins to watch what the start's plan was made for; that is NULL if it was refused. These two
 * overrule any other error, which a file that changes under the parser may have caused.
 */
bool since_watch(struct probe_set *set, struct span_start *start, const struct plan *plan,
		 GError **error);
bool since_refuse_rewritten(GError **error);

/* Gives up the lease. Takes NULL. The reference stays the caller's. */
void since_close(struct probe_set *set, struct span_start *start);

/* What has become of its file, its modules or its process; or NULL. */
const char *since_why_outdated(struct probe_set *set, const struct span_start *start);

/* Whether a file has stayed as it was when it was leased, and is that of the plan. Either may be
 * NULL. */
bool is_leased_as_parsed(struct probe_set *set, struct lease *lease, const struct plan *plan);

/*
 * All the probes of one mount. The functions of this folder take the locks that they need, and are
 * safe in any thread, unless their comment says that they need one: those are for fs/probe alone.
 */
#pragma once

#include "fs/probe/state/limits.h"
#include "fs/probe/state/point_finder.h"
#include "fs/probe/state/probe.h"

struct engine;
struct resolver;

/* Borrows the engine and the resolver. SIGIO must be blocked in every thread. */
struct probe_set *probe_set_new(struct engine *engine, struct resolver *resolver,
				const struct limits *limits, GError **error);

/* No thread, probe or subscription may be left. */
void probe_set_free(struct probe_set *set);
DEFINE_OWNED(probe_set, probe_set_free)

/* Call this before the first probe is made. */
void probe_set_use_finder(struct probe_set *set, struct point_finder finder);

const struct limits *probe_set_limits(const struct probe_set *set);
const struct engine *probe_set_engine(const struct probe_set *set);

/* Adds the lines of `status` on the probes, their readers and their rings. */
void probe_set_describe(struct probe_set *set, GString *text);

/* Refuses new probes from now on. */
void probe_set_close(struct probe_set *set);

/* After that: removes the installed ones, and gives their readers a moment to finish. */
void probe_set_remove_all(struct probe_set *set);

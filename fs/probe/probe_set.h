/* All the probes of one mount. Any thread may call anything in fs/probe's headers. */
#pragma once

#include "fs/engine/engine.h"
#include "fs/probe/state/limits.h"
#include "fs/probe/state/probe.h"

/* Borrows the engine and the resolver. SIGIO must be blocked in every thread. */
struct probe_set *probe_set_new(struct engine *engine, struct resolver *resolver,
				const struct limits *limits, GError **error);

/* No thread, probe or subscription may be left. */
void probe_set_free(struct probe_set *set);
DEFINE_OWNED(probe_set, probe_set_free)

const struct limits *probe_set_limits(const struct probe_set *set);
const struct engine *probe_set_engine(const struct probe_set *set);

/* Adds the lines of `status` on the probes, their readers and their rings. */
void probe_set_describe(struct probe_set *set, GString *text);

/* Refuses new probes from now on. */
void probe_set_close(struct probe_set *set);

/* After that: removes the installed ones, and gives their readers a moment to finish. */
void probe_set_remove_all(struct probe_set *set);

/* What is needed to compile the formulas of one plan for this kernel. */
#pragma once

#include "fs/engine/common/state.h"
#include "fs/engine/task/cgroup_layout.h"
#include "fs/engine/task/parent.h"
#include "resolver/plan/plan.h"

struct compilation {
	const struct plan *plan;
	const struct features *features;
	bool is_sleepable;	   /* its programs may wait for a page */
	unsigned most_value_bytes; /* of one hit; its strings are cut to fit */
	int64_t clock_offset;	   /* the engine's */

	GHashTable *symbols; /* the run-time address of each "SYMBOL" or "MODULE:SYMBOL"; or NULL */
	GHashTable *formats; /* the struct tep_handle of each site of a tracepoint; or NULL */

	/* Each is all zeros unless the plan needs it. */
	struct parent_layout parent;
	struct cgroup_layout cgroup;
	int thread_pointer_offset;
};

/*
 * Borrows both. `most_value_bytes` is at most scratch_value_bytes, and a site that needs more than
 * that without its strings is refused. Waits.
 */
struct compilation *compilation_new(struct engine *engine, const struct plan *plan,
				    unsigned most_value_bytes, GError **error);
void compilation_free(struct compilation *compilation);
DEFINE_OWNED(compilation, compilation_free)

/* Makes just that refusal. */
bool values_fit(const struct plan *plan, unsigned most_value_bytes, GError **error);

/* Whether the site's code reads the scratch's `address`. */
bool site_needs_address(const struct plan *plan, const struct site *site);

/* The address of a symbol of the site's module, or else of the kernel's. 0 if there is none. */
uint64_t compilation_symbol(const struct compilation *compilation, const struct site *site,
			    const char *name);

/* A field of the site's tracepoint, other than those that all have; or NULL. */
const struct tep_format_field *compilation_field(const struct compilation *compilation,
						 const struct site *site, const char *name);

/* Binds `args` to the fields of tracepoints. */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/value/args/args.h"
#include "resolver/value/common/pc_context.h"

struct tracepoint_binder {
	struct pc_context context; /* first, so that its lookups can find the rest */

	/*
	 * Whether a word may mean the kernel's global of that name, or with NULL any of its
	 * symbols. If so, the context can find them from then on. May be NULL.
	 */
	bool (*offer_global)(struct tracepoint_binder *binder, const char *name);

	bool wants_kernel; /* a word needs its types or its globals, or may */
	bool lacks_types;  /* one was looked up, and the kernel has neither BTF nor DWARF */
};

/* One that knows only what the formats say. `limits` may be NULL. */
struct tracepoint_binder tracepoint_binder(const struct engine_limits *limits);

/* As bind_site for each site of the plan, from the text of its `format` file. */
bool bind_tracepoints(struct tracepoint_binder *binder, struct plan *plan,
		      const char *const *formats, struct args *args, GError **error);

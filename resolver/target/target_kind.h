/*
 * The inside of a target, for the kinds that implement one: functions, tracepoints, and the
 * stand-in for a target in another process.
 */
#pragma once

#include "resolver/browse/related.h"
#include "resolver/common/options.h"
#include "resolver/common/refusal.h"
#include "resolver/plan/plan.h"
#include "resolver/plan/point.h"
#include "resolver/unwind/inline_table.h"

struct browser;
struct kernel;
struct target;

struct target_ops {
	GPtrArray *(*list)(struct target *target, GError **error);
	bool (*lookup)(struct target *target, const char *name, GError **error);
	char *(*info)(struct target *target, const char *name, GError **error);
	char *(*lines)(struct target *target, const char *name, GError **error);
	struct plan *(*plan)(struct target *target, const char *name, const struct point *point,
			     const struct wanted_fields *wanted, GError **error);
	GBytes *(*address_table)(struct target *target, bool is_hurried,
				 GError **error); /* may be NULL */

	/* Asked only of the kernel; see task_value.h. */
	struct plan *(*task_value)(struct target *target, const char *word, GError **error);

	/* Asked only of a program. */
	GBytes *(*unwind_table)(struct target *target, GError **error);
	GBytes *(*inline_table)(struct target *target, uint64_t window, GError **error);

	/* NULL for tracepoints and timers. The first gives related_text. */
	char *(*related)(struct target *target, const char *name, enum relation relation,
			 GError **error);
	char *(*type)(struct target *target, const char *name, const char *type, GError **error);
};

struct target {
	const struct target_ops *ops;
	const struct resolver_options *options;
	char *key;  /* among the resolver's recent targets */
	char *name; /* a program's path, a module, a system of tracepoints, or NULL */

	/* Of a program. Until its file has settled, each target of a version has a key of its own.
	 */
	char *version;
	bool is_unsettled;

	struct kernel *kernel; /* NULL unless it is the kernel or a module */
	char *root;
	int file; /* of a program, until it is loaded in this process */

	GBytes *address_table;		   /* set once, atomically */
	int has_tried_address_table;	   /* atomic */
	GBytes *unwind_table;		   /* set once, atomically; empty if there is none */
	struct inline_cache inline_tables; /* under the lock */
	int lacks_inline_tables;	   /* atomic */
	GPtrArray *listing;		   /* the latest */
	uint64_t stamp;			   /* when that was made, in whichever process */

	GQueue recent_related; /* of target.c, the latest first; under `lock` */

	/* Without a delegate: */
	GPtrArray *images; /* struct image; NULL until they are loaded */
	unsigned listed_debug_files;
	struct browser *browser; /* or NULL */

	/* With one: */
	GMutex lock; /* guards `listing` and `stamp` */
	unsigned home;
};

/* What a marker and a tracepoint ask of a plan: the point is `entry`, and the sites are few enough.
 */
bool check_only_entry(const struct resolver_options *options, const char *name, const char *kind,
		      const struct point *point, unsigned sites, GError **error);

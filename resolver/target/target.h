/* What the kinds of target have in common. */
#pragma once

#include "resolver/symbol/image.h"

struct kernel;

struct target_ops {
	GPtrArray *(*list)(struct target *target, GError **error);
	bool (*lookup)(struct target *target, const char *name, GError **error);
	char *(*info)(struct target *target, const char *name, GError **error);
	char *(*lines)(struct target *target, const char *name, GError **error);
	struct plan *(*plan)(struct target *target, const char *name, const struct point *point,
			     const char *args, GError **error);
	GBytes *(*address_table)(struct target *target, bool is_hurried,
				 GError **error); /* may be NULL */
};

struct target {
	const struct target_ops *ops;
	struct resolver_context *context;
	char *key;  /* among the resolver's recent targets */
	char *name; /* a program's path, a module, a system of tracepoints, or NULL */

	/* Of a program. Until its file has settled, each target of a version has a key of its own.
	 */
	char *version;
	bool is_unsettled;

	struct kernel *kernel; /* NULL unless it is the kernel or a module */
	char *root;
	int file; /* of a program, until it is loaded in this process */

	GBytes *address_table;	     /* set once, atomically */
	int has_tried_address_table; /* atomic */
	GPtrArray *listing;	     /* the latest */
	uint64_t stamp;		     /* when that was made, in whichever process */

	/* Without a delegate: */
	GPtrArray *images; /* struct image; NULL until they are loaded */
	unsigned listed_debug_files;

	/* With one: */
	GMutex lock; /* guards `listing` and `stamp` */
	unsigned home;
};

/* With copies of the pattern's names and descriptor. */
struct target *target_new(struct resolver_context *context, const struct target *pattern,
			  GError **error);

/* A new reference to the target with that key, if the resolver still has it; else NULL. */
struct target *resolver_recent(struct resolver *resolver, const char *key);

/* As resolver_program, under the key that another process has given it. */
struct target *resolver_program_as(struct resolver *resolver, const char *key, int file,
				   const char *path, const char *root, GError **error);

extern const struct target_ops function_ops, remote_ops, tracepoint_ops;

GPtrArray *tracepoint_systems(const struct resolver_context *context);

/* The parts of function_ops. */
char *function_info(GPtrArray *images, const char *name, GError **error);
char *function_lines(GPtrArray *images, const char *name, GError **error);
struct plan *function_plan(GPtrArray *images, const char *name, const struct point *point,
			   const char *text, GError **error);

/* The same for a program's SDT markers. */
bool is_marker_name(const char *name);
bool marker_lookup(struct image *image, const char *name, GError **error);
char *marker_info(struct image *image, const char *name, GError **error);
struct plan *marker_plan(struct image *image, const char *name, const struct point *point,
			 const char *text, GError **error);

/* An empty plan for sites in this image, with its source and notes; refuses a foreign program. */
struct plan *plan_for_image(struct image *image, GError **error);

/* What a marker and a tracepoint ask of a plan: the point is `entry`, and the sites are few enough.
 */
bool check_only_entry(const struct resolver_context *context, const char *name, const char *kind,
		      const struct point *point, unsigned sites, GError **error);

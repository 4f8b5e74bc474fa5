/*
 * The nodes that the kernel knows of, and the table of operations for each kind. A node holds a
 * name and little else: what it stands for is looked up again for each operation.
 *
 * Operations run without the tree's lock and take it as they need it. They may read a node's
 * `tree`, `kind`, `variant`, `parent`, `name` and `probe` without it, which never change.
 */
#pragma once

#include "fs/tree/tree.h"

#include <sys/stat.h>

#define FOREVER 86400.0

/* Look-ups this close together are one run, in which an answer may be reused for a moment. */
#define PAUSE_NS 100000000
#define MOMENT_NS 20000000

struct node;
struct listing;
struct probe;

/* What a name stands for. */
struct child {
	const char *name; /* in a table of fixed children */
	const struct node_kind *kind;
	unsigned variant;
	bool is_unlisted;
};

struct node_kind {
	mode_t mode;

	/* Folders. Without an error, a failed lookup is a plain ENOENT that is not logged. */
	const struct child *children; /* the fixed ones, ending in one without a name */
	bool (*lookup)(struct node *folder, const char *name, struct child *child, GError **error);
	bool (*list)(struct node *folder, struct listing *listing, GError **error);
	/* Returns a reference. `type` is S_IFDIR or S_IFREG. */
	struct node *(*create)(struct node *folder, const char *name, mode_t type, GError **error);

	/* Folders of functions. */
	struct target *(*target)(struct node *node, GError **error);
	int (*file)(struct node *node); /* opens the program that the path leads to now */
	bool (*scope)(struct node *node, struct scope **scope, GError **error);

	char *(*readlink)(struct node *node, GError **error);

	/* Files: `text` gives a snapshot, which is what opening does without an `open`. */
	bool (*text)(struct node *node, GString *text, GError **error);
	struct handle *(*open)(struct node *node, int flags, GError **error);
	void (*measure)(struct node *node, struct stat *about);
	bool (*truncate)(struct node *node, off_t size, GError **error);

	bool (*remove)(struct node *node, GError **error);
};

struct node {
	struct tree *tree;
	const struct node_kind *kind;
	unsigned variant;
	struct node *parent;
	struct probe *probe; /* a reference, in a probe's own node */
	uint64_t inode;

	GHashTable *children; /* by name; NULL while there are none */
	GList age;
	uint64_t references; /* the kernel's lookups, children, handles and an installed probe */
	unsigned probes;     /* installed here or below, which keeps the node listed */
	uint64_t last_lookup;
	unsigned lookups_in_a_row;
	int revision;	 /* atomic: counts the changes of the setting that is written here */
	guint digest;	 /* of its text when that was last measured, */
	time_t modified; /* and since when it has been so */
	bool is_attached;
	bool is_fixed; /* there for as long as its folder is */
	char name[];
};

struct node *node_new_root(struct tree *tree, const struct node_kind *kind);
void node_free_all(struct tree *tree);

fuse_ino_t node_id(const struct node *node);
struct node *node_from_id(struct tree *tree, fuse_ino_t id);

/* A stable number for `stat` and `readdir`. */
uint64_t node_inode(const struct node *folder, const char *name);

/* Within the mount, without a leading slash; with `name` appended if it is not NULL. */
char *node_path(const struct node *node, const char *name);

/* Looks a name up. Returns a reference, which `node_drop` gives back. */
struct node *node_lookup(struct node *folder, const char *name, GError **error);
void node_drop(struct node *node);
DEFINE_OWNED(node, node_drop)

/* Has the kernel forget the name. It waits for whatever is under way in the node's folder. */
void node_invalidate(const struct node *node);

/* The row of that name in the folder's table of children, or NULL. */
const struct child *node_fixed_child(const struct node *folder, const char *name);

/* What the kernel is told of a node, and for how many seconds it may remember that. */
struct stat node_describe(struct node *node);
double node_attribute_lifetime(const struct node *node);
struct fuse_entry_param node_entry(struct node *node);

/* The rest need the lock. */

/* Makes a child in place of any other of that name, and returns a reference. */
struct node *node_attach(struct node *folder, const char *name, const struct child *child,
			 struct probe *probe);
void node_detach(struct node *node);
void node_unref(struct node *node, uint64_t count);

/* Counts a probe in, or out, of a node and all above it. */
void node_pin(struct node *node);
void node_unpin(struct node *node);

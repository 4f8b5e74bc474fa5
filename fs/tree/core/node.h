/*
 * FUSE's low-level API names a file by a number that the daemon chose when the kernel looked it up,
 * and which must stay valid until the kernel has forgotten each of those look-ups. Here that is the
 * address of a node. A node holds a name and little else: what it stands for is looked up again for
 * each operation, by the table of operations that its kind has.
 *
 * Operations run without the tree's lock, and take it as they need it.
 */
#pragma once

#include "fs/system/scope.h"
#include "fs/tree/core/tree.h"

#include <sys/stat.h>

#define FOLDER_MODE (S_IFDIR | 0700)
#define LINK_MODE (S_IFLNK | 0777)
#define READ_ONLY_MODE (S_IFREG | 0400)
#define WRITABLE_MODE (S_IFREG | 0600)

/* Look-ups this close together are one run, in which an answer may be reused for a moment. */
#define PAUSE_NS 100000000
#define MOMENT_NS 20000000

struct node;
struct listing;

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
	/* The folder of the library that an import is in, if not under bin/; it may return NULL. */
	char *(*library)(struct node *node, const char *path, const char *function);

	char *(*readlink)(struct node *node, GError **error);

	/* Files: `text` gives a snapshot, which is what opening does without an `open`. */
	bool (*text)(struct node *node, GString *text, GError **error);
	struct handle *(*open)(struct node *node, int flags, GError **error);
	void (*measure)(struct node *node, struct stat *about);
	bool (*truncate)(struct node *node, off_t size, GError **error);

	bool (*remove)(struct node *node, GError **error);
};

struct node {
	/* These and the name never change. */
	struct tree *tree;
	const struct node_kind *kind;
	unsigned variant;
	bool is_fixed; /* there for as long as its folder is */
	struct node *parent;
	struct probe *probe; /* a reference, in a probe's own node */
	uint64_t inode;

	/* Under the tree's lock. */
	GHashTable *children; /* by name; NULL while there are none */
	GList age;
	uint64_t references; /* the kernel's look-ups, children, handles and an installed probe */
	unsigned probes;     /* installed here or below, which keeps the node listed */
	uint64_t last_lookup;
	unsigned lookups_in_a_row;
	guint digest;	 /* of its text when that was last measured, */
	time_t modified; /* and since when it has been so */
	bool is_attached;

	char name[];
};

struct node *node_new_root(struct tree *tree, const struct node_kind *kind);
void node_free_all(struct tree *tree);

fuse_ino_t node_id(const struct node *node);
struct node *node_from_id(struct tree *tree, fuse_ino_t id);

/* A stable number for `stat` and `readdir`. writers.c needs it to differ between mounts. */
uint64_t node_inode(const struct node *folder, const char *name);

/* Within the mount, without a leading slash; with `name` appended if it is not NULL. */
char *node_path(const struct node *node, const char *name);

/* Looks a name up. Returns a reference, which `node_drop` gives back. */
struct node *node_lookup(struct node *folder, const char *name, GError **error);
void node_drop(struct node *node);
DEFINE_OWNED(node, node_drop)

/* Another reference, for one who holds the node or something below it. */
struct node *node_ref(struct node *node);

/* Gives back so many references. */
void node_forget(struct node *node, uint64_t count);

/* Has the kernel forget the name. It waits for whatever is under way in the node's folder. */
void node_invalidate(const struct node *node);

/* The row of that name in the folder's table of children, or NULL. */
const struct child *node_fixed_child(const struct node *folder, const char *name);

/*
 * Gives a probe a name, in place of any other child of that name, and returns a reference. The node
 * and all above it stay listed, whatever becomes of what they stand for, until it is detached.
 */
struct node *node_attach_probe(struct node *folder, const char *name, const struct node_kind *kind,
			       struct probe *probe);

/* Takes the name away again, unless that has been done. The caller holds a reference. */
void node_detach_probe(struct node *node);

/* References to the node of the probe with this number, or of the oldest probe; or NULL. */
struct node *node_of_probe(struct tree *tree, uint64_t number);
struct node *node_of_oldest_probe(struct tree *tree);

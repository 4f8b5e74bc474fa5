/* An open file or folder, and the table of operations for each kind. They run without the lock. */
#pragma once

#include "fs/tree/node.h"

struct draft;
struct handle;

struct handle_kind {
	/* Replies, now or later, and never waits. */
	void (*read)(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
		     int flags);
	/* Whether a read would not wait. Takes over `waiter`, which may be NULL. */
	bool (*poll)(struct handle *handle, struct fuse_pollhandle *waiter);
	/* The caller is seeking from the end. */
	void (*measure)(struct handle *handle, struct stat *about);
	void (*free)(struct handle *handle);
};

struct handle {
	const struct handle_kind *kind;
	struct node *node;   /* a reference */
	struct draft *draft; /* where writes go, if they set something; or NULL */

	/* Under the lock. */
	GList link;
	pid_t opener;
	bool is_being_emptied; /* a probe's folder, whose opener is taking everything out */
};

void handle_init(struct handle *handle, const struct handle_kind *kind, struct node *node);
void handle_close(struct handle *handle);

/* The latest opening of the node by that thread, or NULL. Needs the lock. */
struct handle *handle_opened_by(const struct node *node, pid_t thread);

/* Opens a file whose kind has `text`. */
struct handle *text_file_open(struct node *node, GError **error);

/* `measure` for such a kind, if its `text` never waits. */
void text_file_measure(struct node *node, struct stat *about);

/* The same for a text that is had in another way. */
void text_measure(struct node *node, const GString *text, struct stat *about);

/* A thread that has the file open for reading, as `tar` does, is told the size of its snapshot. */
void text_file_measure_for(pid_t thread, struct node *node, struct stat *about);

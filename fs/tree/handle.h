/* An open file or folder, and the table of operations for each kind. They run without the lock. */
#pragma once

#include "fs/tree/node.h"

struct handle;

struct handle_kind {
	/* Replies, now or later, and never waits. */
	void (*read)(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
		     int flags);
	bool (*write)(struct handle *handle, const char *bytes, size_t size, GError **error);
	/* Whether a read would not wait. Takes over `waiter`, which may be NULL. */
	bool (*poll)(struct handle *handle, struct fuse_pollhandle *waiter);
	/* The caller is seeking from the end. */
	void (*measure)(struct handle *handle, struct stat *about);
	void (*free)(struct handle *handle);
};

struct handle {
	const struct handle_kind *kind;
	struct node *node; /* a reference */
	GList link;
};

void handle_init(struct handle *handle, const struct handle_kind *kind, struct node *node);
void handle_close(struct handle *handle);

/* Answers a read from a text that is all there. */
void reply_from_text(fuse_req_t request, const GString *text, size_t size, uint64_t offset);

/* Opens a file whose kind has `text`. */
struct handle *text_file_open(struct node *node, GError **error);

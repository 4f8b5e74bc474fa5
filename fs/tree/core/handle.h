/* An open file or folder, and the table of operations for each kind. They run without the lock. */
#pragma once

#include "fs/probe/setting_edit.h"
#include "fs/tree/core/node.h"

struct handle;

struct handle_kind {
	/* Replies, now or later, and never waits for events. */
	void (*read)(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
		     int flags);
	/* Whether a read would not wait. Takes over `poller`, which may be NULL. */
	bool (*poll)(struct handle *handle, struct fuse_pollhandle *poller);
	/* The caller is seeking from the end. */
	void (*measure)(struct handle *handle, struct stat *about);
	void (*free)(struct handle *handle);
};

struct handle {
	/* These never change once the opener has its reply. */
	const struct handle_kind *kind;
	struct node *node;	   /* a reference */
	struct setting_edit *edit; /* where writes go, if they set something; or NULL */
	char *notice;		   /* for the opener's terminal, or NULL */
	pid_t opener;		   /* set under the tree's lock, as others look for it */

	GMutex writing; /* lets one request at a time use `edit` */

	/* Under the tree's lock. */
	GList link;
	bool is_being_emptied; /* a probe's folder, whose opener is taking everything out */
};

void handle_init(struct handle *handle, const struct handle_kind *kind, struct node *node);
void handle_close(struct handle *handle);

/* The latest opening of the node by that thread, or NULL. Needs the tree's lock. */
struct handle *handle_opened_by(const struct node *node, pid_t thread);

/* Has the writes go to a setting of the probe, unless `open_flags` say that there will be none. */
void handle_edit_setting(struct handle *handle, struct probe *probe, enum setting setting,
			 int open_flags);

/* The rest are for a handle that has an `edit`. */

bool handle_write(struct handle *handle, const char *bytes, size_t size, GError **error);
bool handle_truncate(struct handle *handle, off_t size, GError **error);

/* `closer` has closed a descriptor of it. There may be others. */
bool handle_flush(struct handle *handle, pid_t closer, GError **error);

/* There are no others. */
bool handle_finish(struct handle *handle, GError **error);

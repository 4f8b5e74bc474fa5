/* Says why: in the `errors` file, and on the terminal of whoever was refused. */
#pragma once

#include "fs/tree/core/node.h"

extern const struct node_kind errors_kind;

enum audience {
	AUDIENCE_CALLER, /* logged, and printed if the caller's standard error is a terminal */
	AUDIENCE_LOG,	 /* logged unless it is there already: one command looks a name up often */
};

/* `name` is within `node`, or NULL. Returns the errno to reply with. */
int errors_report(const struct node *node, const char *name, const GError *error, pid_t caller,
		  enum audience audience);

/*
 * Says on the caller's terminal what a request that succeeded will lack; nothing for NULL. With
 * `once`, a thread that walks the tree hears each notice a single time.
 */
void errors_tell(const struct node *node, const char *notice, pid_t caller, bool once);

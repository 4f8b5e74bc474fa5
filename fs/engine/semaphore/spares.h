/* The kernel event that has a uprobe at each spare place of a plan, with its semaphore. */
#pragma once

#include "fs/engine/attach/dynamic_events.h"

struct spares {
	struct engine *engine;
	struct lease *lease;
	char *name; /* "GROUP/EVENT" */
	unsigned id;
	struct spare_attachment
		*own; /* for the daemon itself, so that no process's is the first or the last */
};

/* A site for each of the plan's spare places. */
GPtrArray *spares_select(const struct plan *plan);

struct spares *spares_define(const struct dynamic_events *dynamic_events, const GPtrArray *sites,
			     GError **error);
void spares_free(struct spares *spares);
DEFINE_OWNED(spares, spares_free)

/*
 * Has the kernel set the breakpoints in a thread's process, and in whatever that loads later.
 * Returns the attachment, or NULL with errno set.
 */
struct spare_attachment *spares_attach(struct spares *spares, pid_t thread);

/*
 * Takes NULL too. If the thread still runs, the kernel then clears the breakpoints in every process
 * that is not attached, such as a child that inherited them.
 */
void spares_detach(struct spares *spares, struct spare_attachment *attachment);

/* Has the kernel set those that are missing in the attached processes. Clears as the last does. */
void spares_refresh(struct spares *spares);

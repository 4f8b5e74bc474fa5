/* A plan's file as one process has loaded it, and the semaphores there that have spare places. */
#pragma once

#include "fs/system/process.h"
#include "resolver/plan/plan.h"

/* Only the device and the inode count. The kernel may give others in reports than in /proc. */
struct loadable {
	GPtrArray *sites; /* struct site, one for each semaphore */
	int file;
	struct mapping as_listed;
	struct mapping as_reported;
};

enum load_state {
	LOAD_NONE,
	LOAD_UNDER_WAY, /* the kernel would still take other memory for a semaphore */
	LOAD_DONE,
};

struct loaded {
	const struct loadable *loadable;
	enum load_state state;
	pid_t pid;
	int memory;
	GArray *mappings;
	uint64_t bias; /* from link addresses to the process's */
};

/* Whether a mapping of code in a report holds the markers. */
bool loadable_is_reported(const struct loadable *loadable, const struct mapping *mapping);

struct loaded *loaded_open(const struct loadable *loadable, pid_t pid);
void loaded_close(struct loaded *loaded);
DEFINE_OWNED(loaded, loaded_close)

/* The rest need LOAD_DONE. */

/* Whether any of the semaphores is 0 now. */
bool loaded_is_lowered(const struct loaded *loaded);

/*
 * Sets each semaphore that is 0 to the number of its breakpoints. The kernel sets them uncounted if
 * a process loads the file anew, and would later fail to clear them. Does nothing in a library,
 * since something else could take its place between the look and the write.
 */
void loaded_mend_counts(const struct loaded *loaded);

/*
 * A file that is rewritten in place keeps its uprobes, at offsets that now mean something else, and
 * they would wreck the program. So a probe has a lease on its file: whoever opens that for writing
 * waits, for 45 s at most, and the daemon gets SIGIO. The lease knows how to take the probe's
 * breakpoints out, whatever else is being done to the probe.
 */
#pragma once

#include "resolver/common/owned.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/stat.h>

struct lease {
	/* These never change. */
	int file;
	struct stat identity;

	/* Why the kernel has not granted it, as an errno, or 0. */
	_Atomic int refusal;
	/* Why the probe has to go, or NULL. It is set once. */
	const char *_Atomic breach;

	pthread_mutex_t mutex; /* guards the rest */
	pthread_cond_t yielded;
	bool has_yielded;
	GHashTable *withdrawals; /* by their data */
};

/* Takes over the descriptor, which is open for reading. The count is atomic. */
struct lease *lease_new(int file);
struct lease *lease_ref(struct lease *lease);
void lease_unref(struct lease *lease);
DEFINE_OWNED(lease, lease_unref)

/* Sets `breach` if a writer waits. Never waits itself. */
void lease_look_for_writer(struct lease *lease);

/*
 * For one that was refused: asks again, and sets `breach` if the file has changed. Waits on the
 * file's filesystem.
 */
void lease_look_for_change(struct lease *lease);

void lease_note_change(struct lease *lease);

/* What `info` says of one that was refused, as a new string; else NULL. */
char *lease_describe(const struct lease *lease);

/*
 * Held while anything that sets a breakpoint is changed, and not while waiting for anything but the
 * kernel. After a breach it waits for `lease_yield`. These and the next two take NULL for no lease.
 */
struct lease *lease_lock(struct lease *lease);
void lease_unlock(struct lease **lease);

#define HOLD_LEASE(held)                                                                           \
	__attribute__((cleanup(lease_unlock), unused)) struct lease *locked_lease = lease_lock(held)

/* Nothing may be armed once it is. */
static inline bool lease_is_broken(const struct lease *lease)
{
	return lease && lease->breach;
}

/*
 * `withdraw` takes out the breakpoints that `data` has set, and says whether it could. It is called
 * under the lock and may take no other. NULL for it forgets `data`. Takes the lock.
 */
void lease_set_withdrawal(struct lease *lease, void *data, bool (*withdraw)(void *data));

/* Takes the lock for `lease_yield`, unless somebody has it. */
bool lease_try_lock(struct lease *lease);

/* Withdraws all breakpoints, lets the writer go on and releases the lock. */
void lease_yield(struct lease *lease);

/* Gives it up, once nothing is armed. Waits for a `lease_yield` that is under way. */
void lease_end(struct lease *lease);

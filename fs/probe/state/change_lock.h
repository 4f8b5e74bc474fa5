/*
 * Lets one thread at a time ask the kernel about a probe, or change it there. An inspection is
 * brief and a change can take a minute, so unlike a mutex it can be waited for during the first
 * alone.
 */
#pragma once

#include "resolver/common/owned.h"

#include <glib.h>
#include <stdbool.h>

enum change_purpose {
	TO_INSPECT,
	TO_CHANGE,
};

struct change_lock {
	GMutex mutex; /* guards the rest */
	GCond released;
	bool is_held;
	enum change_purpose purpose; /* of the holder */
	unsigned changes;	     /* under way or waiting */
};

void change_lock_init(struct change_lock *lock);
void change_lock_clear(struct change_lock *lock);

/* For a change. */
struct change_lock *change_lock_take(struct change_lock *lock);

/* NULL if a change is under way or waiting; or an inspection, unless it `awaits_inspection`. */
struct change_lock *change_lock_try(struct change_lock *lock, enum change_purpose purpose,
				    bool awaits_inspection);

void change_lock_release(struct change_lock *lock);
DEFINE_OWNED(change_lock, change_lock_release)

/* The rest of the block changes the probe. */
#define HOLD_CHANGING(probe)                                                                       \
	G_GNUC_UNUSED owned(change_lock) changing = change_lock_take(&(probe)->changing)

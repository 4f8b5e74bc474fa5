/*
 * A ticket lock. A mutex goes to whoever is quickest, which is the thread that has just released
 * it; this serves in order of arrival, so that a flood of events cannot starve a request.
 */
#pragma once

#include <pthread.h>

struct lock {
	pthread_mutex_t mutex;
	pthread_cond_t turn;
	unsigned next_ticket;
	unsigned serving;
};

#define LOCK_INITIALIZER                                                                           \
	{                                                                                          \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0                          \
	}

struct lock *lock_take(struct lock *lock);
void lock_release(struct lock *lock);

static inline __attribute__((unused)) void lock_release_at(struct lock **lock)
{
	lock_release(*lock);
}

/* Holds a lock to the end of the block; or that of an object, which has it as its member `lock`. */
#define HOLD_LOCK(which)                                                                           \
	__attribute__((cleanup(lock_release_at), unused)) struct lock *held = lock_take(which)
#define HOLD(object) HOLD_LOCK(&(object)->lock)

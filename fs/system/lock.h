/* A lock that serves in order of arrival, so that a flood of events cannot starve a request. */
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

/* Holds the tree's lock to the end of the block. */
#define HOLD(tree)                                                                                 \
	__attribute__((cleanup(lock_release_at), unused)) struct lock *held =                      \
		lock_take(&(tree)->lock)

#include "fs/system/lock.h"

struct lock *lock_take(struct lock *lock)
{
	pthread_mutex_lock(&lock->mutex);
	for (unsigned ticket = lock->next_ticket++; ticket != lock->serving;)
		pthread_cond_wait(&lock->turn, &lock->mutex);
	pthread_mutex_unlock(&lock->mutex);
	return lock;
}

void lock_release(struct lock *lock)
{
	pthread_mutex_lock(&lock->mutex);
	lock->serving++;
	/* Not after unlocking, when the next holder may have freed the lock. */
	pthread_cond_broadcast(&lock->turn);
	pthread_mutex_unlock(&lock->mutex);
}

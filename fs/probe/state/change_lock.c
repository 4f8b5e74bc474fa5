#include "fs/probe/state/change_lock.h"

#include "fs/system/work.h"

void change_lock_init(struct change_lock *lock)
{
	*lock = (struct change_lock){0};
	g_mutex_init(&lock->mutex);
	g_cond_init(&lock->released);
}

void change_lock_clear(struct change_lock *lock)
{
	g_cond_clear(&lock->released);
	g_mutex_clear(&lock->mutex);
}

struct change_lock *change_lock_take(struct change_lock *lock)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock->mutex);

	lock->changes++;
	if (lock->is_held && lock->purpose == TO_CHANGE)
		work_report("waiting for another change of this probe");
	while (lock->is_held)
		g_cond_wait(&lock->released, &lock->mutex);
	lock->is_held = true;
	lock->purpose = TO_CHANGE;
	return lock;
}

struct change_lock *change_lock_try(struct change_lock *lock, enum change_purpose purpose,
				    bool awaits_inspection)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock->mutex);

	while (lock->is_held && !lock->changes && awaits_inspection)
		g_cond_wait(&lock->released, &lock->mutex);
	if (lock->is_held || lock->changes)
		return NULL;
	lock->is_held = true;
	lock->purpose = purpose;
	lock->changes += purpose == TO_CHANGE;
	return lock;
}

void change_lock_release(struct change_lock *lock)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock->mutex);

	lock->is_held = false;
	lock->changes -= lock->purpose == TO_CHANGE;
	g_cond_broadcast(&lock->released);
}

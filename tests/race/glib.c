/*
 * GLib locks with bare futexes and counts references in code that ThreadSanitizer cannot see. These
 * wrappers tell it of the order that they impose. The Makefile finds them by the WRAP lines.
 */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define WRAP(type, name, parameters)                                                               \
	type __real_##name parameters;                                                             \
	type __wrap_##name parameters;                                                             \
	type __wrap_##name parameters

WRAP(void, g_mutex_lock, (GMutex * mutex))
{
	__real_g_mutex_lock(mutex);
	__tsan_acquire(mutex);
}

WRAP(gboolean, g_mutex_trylock, (GMutex * mutex))
{
	if (!__real_g_mutex_trylock(mutex))
		return FALSE;
	__tsan_acquire(mutex);
	return TRUE;
}

WRAP(void, g_mutex_unlock, (GMutex * mutex))
{
	__tsan_release(mutex);
	__real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, (GCond * cond, GMutex *mutex))
{
	__tsan_release(mutex);
	__real_g_cond_wait(cond, mutex);
	__tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, (GCond * cond, GMutex *mutex, gint64 end))
{
	__tsan_release(mutex);

	gboolean was_signalled = __real_g_cond_wait_until(cond, mutex, end);
	__tsan_acquire(mutex);
	return was_signalled;
}

WRAP(void, g_async_queue_push, (GAsyncQueue * queue, gpointer item))
{
	__tsan_release(queue);
	__real_g_async_queue_push(queue, item);
}

WRAP(gpointer, g_async_queue_pop, (GAsyncQueue * queue))
{
	gpointer item = __real_g_async_queue_pop(queue);

	__tsan_acquire(queue);
	return item;
}

static __thread GDestroyNotify clear_next;

static void clear_after_all_users(gpointer box)
{
	__tsan_acquire(box);
	clear_next(box);
}

WRAP(void, g_atomic_rc_box_release_full, (gpointer box, GDestroyNotify clear))
{
	__tsan_release(box);
	clear_next = clear;
	__real_g_atomic_rc_box_release_full(box, clear_after_all_users);
}

/* Within the libraries, calls of malloc and memcpy would be seen and their locks would not. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
	return "called_from_lib:libglib-2.0.so\n";
}

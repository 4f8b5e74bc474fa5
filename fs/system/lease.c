#include "fs/system/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/stat.h>
#include <sys/syscall.h>

#ifndef AT_STATX_FORCE_SYNC /* musl's headers lack it */
#define AT_STATX_FORCE_SYNC 0x2000
#endif

static int ask_kernel(int file)
{
	return fcntl(file, F_SETLEASE, F_RDLCK) == 0 ? 0 : errno;
}

struct lease *lease_new(int file)
{
	struct lease *lease = g_atomic_rc_box_new0(struct lease);

	lease->file = file;
	lease->refusal = ask_kernel(file);
	fstat(file, &lease->identity);
	pthread_mutex_init(&lease->mutex, NULL);
	pthread_cond_init(&lease->yielded, NULL);
	lease->withdrawals = g_hash_table_new(NULL, NULL);
	return lease;
}

struct lease *lease_ref(struct lease *lease)
{
	return g_atomic_rc_box_acquire(lease);
}

static void lease_clear(struct lease *lease)
{
	close(lease->file);
	pthread_mutex_destroy(&lease->mutex);
	pthread_cond_destroy(&lease->yielded);
	g_hash_table_unref(lease->withdrawals);
}

void lease_unref(struct lease *lease)
{
	g_atomic_rc_box_release_full(lease, (GDestroyNotify)lease_clear);
}

void lease_look_for_writer(struct lease *lease)
{
	if (!lease->breach && !lease->refusal && fcntl(lease->file, F_GETLEASE) != F_RDLCK)
		lease->breach =
			"it was taken out of the kernel because its file was opened for writing";
}

void lease_note_change(struct lease *lease)
{
	if (!lease->breach)
		lease->breach = "it was taken out of the kernel because its file was written to";
}

/* A network filesystem would otherwise answer from its cache, for up to a minute. */
static bool has_changed(const struct lease *lease)
{
	const struct stat *then = &lease->identity;
	struct statx now;

	return syscall(SYS_statx, lease->file, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC,
		       STATX_SIZE | STATX_MTIME, &now) == 0 &&
	       ((off_t)now.stx_size != then->st_size ||
		now.stx_mtime.tv_sec != then->st_mtim.tv_sec ||
		now.stx_mtime.tv_nsec != then->st_mtim.tv_nsec);
}

void lease_look_for_change(struct lease *lease)
{
	if (lease->breach || !lease->refusal)
		return;

	/* In this order, no write falls between the last look and the lease. */
	int refusal = ask_kernel(lease->file);
	if (has_changed(lease))
		lease_note_change(lease);
	lease->refusal = refusal;
}

char *lease_describe(const struct lease *lease)
{
	int refusal = lease->refusal;

	if (!refusal)
		return NULL;
	return g_strdup_printf(
		"no lease on the file (%s), so it is watched instead: the probe is taken out just "
		"after a write, and a program that starts in between can go wrong",
		refusal == EAGAIN   ? "it is open for writing, or its server grants none"
		: refusal == EINVAL ? "its filesystem has none, or fs.leases-enable is 0"
		: refusal == EACCES ? "probefs lacks CAP_LEASE"
				    : g_strerror(refusal));
}

struct lease *lease_lock(struct lease *lease)
{
	if (!lease)
		return NULL;
	pthread_mutex_lock(&lease->mutex);
	while (lease->breach && !lease->has_yielded)
		pthread_cond_wait(&lease->yielded, &lease->mutex);
	return lease;
}

void lease_unlock(struct lease **lease)
{
	if (*lease)
		pthread_mutex_unlock(&(*lease)->mutex);
}

void lease_set_withdrawal(struct lease *lease, void *data, bool (*withdraw)(void *data))
{
	HOLD_LEASE(lease);

	if (lease && withdraw)
		g_hash_table_insert(lease->withdrawals, data, withdraw);
	else if (lease)
		g_hash_table_remove(lease->withdrawals, data);
}

bool lease_try_lock(struct lease *lease)
{
	return pthread_mutex_trylock(&lease->mutex) == 0;
}

void lease_yield(struct lease *lease)
{
	GHashTableIter each;
	gpointer data, withdraw;
	bool are_all_out = true;

	g_hash_table_iter_init(&each, lease->withdrawals);
	while (g_hash_table_iter_next(&each, &data, &withdraw))
		are_all_out &= ((bool (*)(void *))withdraw)(data);

	/* Otherwise the writer waits for the probe's removal, which first frees descriptors. */
	if (are_all_out)
		fcntl(lease->file, F_SETLEASE, F_UNLCK);
	lease->has_yielded = true;
	pthread_cond_broadcast(&lease->yielded);
	pthread_mutex_unlock(&lease->mutex);
}

void lease_end(struct lease *lease)
{
	pthread_mutex_lock(&lease->mutex);
	fcntl(lease->file, F_SETLEASE, F_UNLCK);
	pthread_mutex_unlock(&lease->mutex);
}

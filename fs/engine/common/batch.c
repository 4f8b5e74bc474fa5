#include "fs/engine/common/batch.h"

#include <pthread.h>

#define TIME_BETWEEN_PAUSES (200 * G_TIME_SPAN_MILLISECOND)

/* A small batch may be waiting for something else than the kernel. */
#define LONGEST_PAUSE (2 * G_TIME_SPAN_SECOND)

#define MOST_SITES_OF_SMALL_BATCH 32

struct batches {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	GQueue running; /* struct batch */
	bool are_held_back;
};

static __thread struct batch *own_batch;

struct batches *batches_new(void)
{
	struct batches *batches = g_new0(struct batches, 1);
	pthread_condattr_t monotonic;

	pthread_mutex_init(&batches->mutex, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&batches->changed, &monotonic);
	pthread_condattr_destroy(&monotonic);
	return batches;
}

void batches_free(struct batches *batches)
{
	pthread_cond_destroy(&batches->changed);
	pthread_mutex_destroy(&batches->mutex);
	g_free(batches);
}

void batch_begin(struct batch *batch, struct batches *batches)
{
	*batch = (struct batch){.batches = own_batch ? NULL : batches, .link.data = batch};
	if (own_batch)
		return;
	own_batch = batch;
	pthread_mutex_lock(&batches->mutex);
	batch->begun = g_get_monotonic_time();
	batch->next_pause = batch->begun + TIME_BETWEEN_PAUSES;
	g_queue_push_tail_link(&batches->running, &batch->link);
	pthread_mutex_unlock(&batches->mutex);
}

void batch_end(struct batch *batch)
{
	if (!batch->batches)
		return;
	own_batch = NULL;
	pthread_mutex_lock(&batch->batches->mutex);
	g_queue_unlink(&batch->batches->running, &batch->link);
	pthread_cond_broadcast(&batch->batches->changed);
	pthread_mutex_unlock(&batch->batches->mutex);
}

void batch_set_size(unsigned sites)
{
	pthread_mutex_lock(&own_batch->batches->mutex);
	own_batch->is_large = sites > MOST_SITES_OF_SMALL_BATCH;
	pthread_cond_broadcast(&own_batch->batches->changed);
	pthread_mutex_unlock(&own_batch->batches->mutex);
}

bool batches_have_large(struct batches *batches)
{
	bool found = false;

	pthread_mutex_lock(&batches->mutex);
	for (const GList *link = batches->running.head; link; link = link->next)
		found |= ((const struct batch *)link->data)->is_large;
	pthread_mutex_unlock(&batches->mutex);
	return found;
}

static bool has_small_batch(const struct batches *batches, int64_t begun_by)
{
	for (const GList *link = batches->running.head; link; link = link->next) {
		const struct batch *batch = link->data;

		if (!batch->is_large && batch->begun <= begun_by)
			return true;
	}
	return false;
}

static void pause_batch(struct batch *batch)
{
	int64_t paused = g_get_monotonic_time();
	int64_t end = paused + LONGEST_PAUSE;
	struct timespec deadline = {end / G_USEC_PER_SEC, end % G_USEC_PER_SEC * 1000};

	while (has_small_batch(batch->batches, paused) &&
	       pthread_cond_timedwait(&batch->batches->changed, &batch->batches->mutex,
				      &deadline) == 0)
		continue;
	batch->next_pause = g_get_monotonic_time() + TIME_BETWEEN_PAUSES;
}

void batches_give_way(struct batches *batches)
{
	pthread_mutex_lock(&batches->mutex);
	if (own_batch && own_batch->is_large && g_get_monotonic_time() >= own_batch->next_pause)
		pause_batch(own_batch);
	while (batches->are_held_back)
		pthread_cond_wait(&batches->changed, &batches->mutex);
	pthread_mutex_unlock(&batches->mutex);
}

void batches_hold_back(struct batches *batches, bool on)
{
	pthread_mutex_lock(&batches->mutex);
	batches->are_held_back = on;
	pthread_cond_broadcast(&batches->changed);
	pthread_mutex_unlock(&batches->mutex);
}

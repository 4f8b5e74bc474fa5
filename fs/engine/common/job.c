#include "fs/engine/common/job.h"

#include <pthread.h>

#define TIME_BETWEEN_PAUSES (200 * G_TIME_SPAN_MILLISECOND)

/* A small job may be waiting for something else than the kernel. */
#define LONGEST_PAUSE (2 * G_TIME_SPAN_SECOND)

#define MOST_SITES_OF_SMALL_JOB 32

struct jobs {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	GQueue running; /* struct job */
	bool are_held_back;
};

static __thread struct job *own_job;

struct jobs *jobs_new(void)
{
	struct jobs *jobs = g_new0(struct jobs, 1);
	pthread_condattr_t monotonic;

	pthread_mutex_init(&jobs->mutex, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&jobs->changed, &monotonic);
	pthread_condattr_destroy(&monotonic);
	return jobs;
}

void jobs_free(struct jobs *jobs)
{
	pthread_cond_destroy(&jobs->changed);
	pthread_mutex_destroy(&jobs->mutex);
	g_free(jobs);
}

void job_begin(struct job *job, struct jobs *jobs)
{
	*job = (struct job){.jobs = own_job ? NULL : jobs, .link.data = job};
	if (own_job)
		return;
	own_job = job;
	pthread_mutex_lock(&jobs->mutex);
	job->begun = g_get_monotonic_time();
	job->next_pause = job->begun + TIME_BETWEEN_PAUSES;
	g_queue_push_tail_link(&jobs->running, &job->link);
	pthread_mutex_unlock(&jobs->mutex);
}

void job_end(struct job *job)
{
	if (!job->jobs)
		return;
	own_job = NULL;
	pthread_mutex_lock(&job->jobs->mutex);
	g_queue_unlink(&job->jobs->running, &job->link);
	pthread_cond_broadcast(&job->jobs->changed);
	pthread_mutex_unlock(&job->jobs->mutex);
}

void job_set_size(unsigned sites)
{
	pthread_mutex_lock(&own_job->jobs->mutex);
	own_job->is_large = sites > MOST_SITES_OF_SMALL_JOB;
	pthread_cond_broadcast(&own_job->jobs->changed);
	pthread_mutex_unlock(&own_job->jobs->mutex);
}

bool jobs_have_large(struct jobs *jobs)
{
	bool found = false;

	pthread_mutex_lock(&jobs->mutex);
	for (const GList *link = jobs->running.head; link; link = link->next)
		found |= ((const struct job *)link->data)->is_large;
	pthread_mutex_unlock(&jobs->mutex);
	return found;
}

static bool has_small_job(const struct jobs *jobs, int64_t begun_by)
{
	for (const GList *link = jobs->running.head; link; link = link->next) {
		const struct job *job = link->data;

		if (!job->is_large && job->begun <= begun_by)
			return true;
	}
	return false;
}

static void pause_job(struct job *job)
{
	int64_t paused = g_get_monotonic_time();
	int64_t end = paused + LONGEST_PAUSE;
	struct timespec deadline = {end / G_USEC_PER_SEC, end % G_USEC_PER_SEC * 1000};

	while (has_small_job(job->jobs, paused) &&
	       pthread_cond_timedwait(&job->jobs->changed, &job->jobs->mutex, &deadline) == 0)
		continue;
	job->next_pause = g_get_monotonic_time() + TIME_BETWEEN_PAUSES;
}

void jobs_give_way(struct jobs *jobs)
{
	pthread_mutex_lock(&jobs->mutex);
	if (own_job && own_job->is_large && g_get_monotonic_time() >= own_job->next_pause)
		pause_job(own_job);
	while (jobs->are_held_back)
		pthread_cond_wait(&jobs->changed, &jobs->mutex);
	pthread_mutex_unlock(&jobs->mutex);
}

void jobs_hold_back(struct jobs *jobs, bool on)
{
	pthread_mutex_lock(&jobs->mutex);
	jobs->are_held_back = on;
	pthread_cond_broadcast(&jobs->changed);
	pthread_mutex_unlock(&jobs->mutex);
}

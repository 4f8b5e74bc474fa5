/*
 * The kernel does all its work on probes under one mutex, and a read of `stats` needs that many
 * times over. So a large job comes in pieces, and pauses between them until the small jobs that
 * have queued up behind it are done.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Those that are under way. Safe to use from any thread. */
struct jobs;

struct jobs *jobs_new(void);
void jobs_free(struct jobs *jobs);

struct job {
	struct jobs *jobs; /* NULL if it is a part of another */
	GList link;
	bool is_large;
	int64_t begun;
	int64_t next_pause;
};

void job_begin(struct job *job, struct jobs *jobs);
void job_end(struct job *job);

/* The rest of the block is one job of this thread. It never waits. */
#define JOB(tracefs)                                                                               \
	__attribute__((cleanup(job_end))) struct job job;                                          \
	job_begin(&job, (tracefs)->jobs)

/* This thread's job changes so many sites. Without this it counts as small. */
void job_set_size(unsigned sites);

bool jobs_have_large(struct jobs *jobs);

/* Call it before each piece that changes the kernel, holding no lock but a probe's `changing`. */
void jobs_give_way(struct jobs *jobs);

/* While this is on, no piece begins. */
void jobs_hold_back(struct jobs *jobs, bool on);

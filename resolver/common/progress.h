/*
 * What a resolver is doing, in memory that another process can watch: `status` and the caller's
 * terminal show it, and a parser that stops making steps is taken to hang.
 */
#pragma once

#include <limits.h>
#include <stdint.h>

enum progress_stage {
	STAGE_READING,
	STAGE_DOWNLOADING, /* in bytes; the total is 0 until the server gives one */
	STAGE_SCANNING,	   /* the code for calls, in functions */
	STAGE_FINDING,	   /* the positions, in copies */
	STAGE_BINDING,	   /* the values, in sites */
};

/* It may change while it is read. */
struct progress {
	int steps; /* grows while long work gets somewhere; atomic */
	int stage; /* an enum progress_stage, which `done` and `total` are about */
	uint64_t done, total;
	int is_cancelled; /* atomic; the daemon tells a downloader to end */
	int percent;
	char indexing[PATH_MAX];     /* the image that `percent` is about, or "" */
	char kernel_debug[PATH_MAX]; /* the path in use, or "" */
};

static inline __attribute__((unused)) void
progress_set(struct progress *progress, enum progress_stage stage, uint64_t done, uint64_t total)
{
	progress->done = done;
	progress->total = total;
	progress->stage = stage;
}

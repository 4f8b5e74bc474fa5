/*
 * The thread that passes perf's side-band reports to those who listen, and calls them when they
 * have work due. While nobody listens it has nothing in the kernel, and sleeps.
 */
#pragma once

#include "fs/probe/sideband.h"

#define NEVER UINT64_MAX

struct listener {
	/* May wait on the kernel. Returns when it is to be called even without reports, or NEVER.
	 */
	uint64_t (*hear)(struct listener *listener, const GArray *reports);

	/* The lookout's own. */
	GArray *unheard;
	uint64_t due;
	bool is_busy;
};

struct capture;

/* Puts a notice into the stream that a capture feeds. False if it feeds none just now. */
typedef bool notify_function(void *data, const struct capture *capture, const char *text);

struct lookout *lookout_new(const struct tracer *tracer, notify_function *notify, void *data,
			    GError **error);
void lookout_free(struct lookout *lookout);

/* The body of the thread, and what ends it. */
void lookout_run(struct lookout *lookout);
void lookout_stop(struct lookout *lookout);

/* Reports are kept for the listener from now on, but it is not called until it has started. */
bool lookout_add(struct lookout *lookout, struct listener *listener, GError **error);
void lookout_start(struct lookout *lookout, struct listener *listener);

/* For a listener that has started. Returns the reports that it has not heard. */
GArray *lookout_remove(struct lookout *lookout, struct listener *listener);

bool lookout_notify(const struct lookout *lookout, const struct capture *capture, const char *text);

/* Call when a CPU has come online. */
void lookout_follow_cpus(struct lookout *lookout);

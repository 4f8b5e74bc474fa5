/*
 * The thread that passes perf's side-band reports to those who listen, and calls them when they
 * have work due. While nobody listens it has nothing in the kernel, and sleeps.
 */
#pragma once

#include "fs/engine/sideband.h"

#define NEVER UINT64_MAX

struct listener {
	/* May wait on the kernel. Returns when it is to be called even without reports, or NEVER.
	 */
	uint64_t (*hear)(struct listener *listener, const GArray *reports);

	/* The side-band thread's own. */
	GArray *unheard;
	uint64_t due;
	bool is_busy;
};

struct capture;

/* Puts a notice into the stream that a capture feeds. False if it feeds none just now. */
typedef bool notify_function(void *data, const struct capture *capture, const char *text);

struct sideband_thread *sideband_thread_new(const struct tracer *tracer, notify_function *notify,
					    void *data, GError **error);
void sideband_thread_free(struct sideband_thread *thread);

/* The body of the thread, and what ends it. */
void sideband_thread_run(struct sideband_thread *thread);
void sideband_thread_stop(struct sideband_thread *thread);

/* Reports are kept for the listener from now on, but it is not called until it has started. */
bool sideband_thread_add(struct sideband_thread *thread, struct listener *listener, GError **error);
void sideband_thread_start(struct sideband_thread *thread, struct listener *listener);

/* For a listener that has started. Returns the reports that it has not heard. */
GArray *sideband_thread_remove(struct sideband_thread *thread, struct listener *listener);

bool sideband_thread_notify(const struct sideband_thread *thread, const struct capture *capture,
			    const char *text);

/* Call when a CPU has come online. */
void sideband_thread_follow_cpus(struct sideband_thread *thread);

/*
 * The thread that passes perf's side-band reports to those who listen, and calls them when they
 * have work due. While nobody listens it has nothing in the kernel, and sleeps.
 */
#pragma once

#include "fs/engine/sideband/sideband.h"

#define NEVER UINT64_MAX

struct listener {
	/* May wait on the kernel. Returns when it is to be called even without reports, or NEVER.
	 */
	uint64_t (*hear)(struct listener *listener, const GArray *reports);

	/*
	 * Or NULL. Sees the reports first, while their paths last, in whichever thread has read
	 * them. It must not wait.
	 */
	void (*note)(struct listener *listener, const struct report *reports, unsigned count);

	/* The side-band thread's own. */
	GArray *unheard;
	uint64_t due;
	bool is_busy;
};

/* The first starts the thread, and the second waits for its end. */
struct sideband_thread *sideband_thread_new(const struct engine *engine, GError **error);
void sideband_thread_free(struct sideband_thread *thread);

/* Reports are kept for the listener from now on, but it is not called until it has started. */
bool sideband_thread_add(struct sideband_thread *thread, struct listener *listener, GError **error);
void sideband_thread_start(struct sideband_thread *thread, struct listener *listener);

/* When this returns, each report from before the call has been noted. */
void sideband_thread_collect(struct sideband_thread *thread);

/* For a listener that has started. Returns the reports that it has not heard. */
GArray *sideband_thread_remove(struct sideband_thread *thread, struct listener *listener);

/* Call when a CPU has come online. */
void sideband_thread_follow_cpus(struct sideband_thread *thread);

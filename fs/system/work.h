/*
 * What a thread does for one request can take a minute, and its caller may not want to wait. So the
 * slow loops, in whichever folder, say here how far they are, and ask whether to go on. They need
 * not know who has asked: in a thread that serves no request, nothing is ever interrupted.
 *
 * The caller of interrupted work has had its answer already. So the work must not take effect, and
 * may take its time to clean up.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whoever serves the request implements these, for the functions below. */
struct work {
	void (*report)(struct work *work, const char *text);
	bool (*commit)(struct work *work);
	bool (*conclude)(struct work *work);
	_Atomic bool is_interrupted;
};

/* Makes it this thread's work, and returns the former. Either may be NULL. */
struct work *work_switch(struct work *work);

/* What is being done, and then how far it is, as in "indexing /bin/ls: 40%". Any text will do. */
void work_report(const char *format, ...) G_GNUC_PRINTF(1, 2);

bool work_is_interrupted(void);

/* Refuses with EINTR if it has been interrupted. */
bool work_may_go_on(GError **error);

/* The same, as the last step before the work takes effect. It is not interrupted afterwards. */
bool work_commit(GError **error);

/* Clears the caller's terminal for the answer. False if the work has been interrupted. */
bool work_conclude(void);

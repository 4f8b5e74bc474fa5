/* perf's side-band records for the whole machine: forks, execs, exits and new mappings of code. */
#pragma once

#include "fs/engine/common/state.h"
#include "fs/system/process.h"

enum report_kind {
	REPORT_FORK,   /* of a process, not a thread */
	REPORT_THREAD, /* a new one, in a process that had others */
	REPORT_EXEC,
	REPORT_EXIT, /* of any thread */
	REPORT_MAP,
	REPORT_LOSS, /* any number of the others are missing */
};

struct report {
	enum report_kind kind;
	uint64_t time; /* by record_clock */
	pid_t pid;     /* 0 outside the daemon's pid namespace */
	pid_t thread;
	pid_t parent;
	struct mapping mapping; /* without permissions; its path lasts until the next read */
};

/* Follows the CPUs that are online now. `epoll` becomes ready at each report. */
struct sideband *sideband_open(const struct engine *engine, int epoll, GError **error);
void sideband_close(struct sideband *sideband);
DEFINE_OWNED(sideband, sideband_close)

/* The reports since the last call, as struct report, oldest first. */
GArray *sideband_read(struct sideband *sideband);

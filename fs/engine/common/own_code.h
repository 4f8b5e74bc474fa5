/* Trying out uprobes on the daemon's own code. */
#pragma once

#include "fs/engine/common/state.h"

#define OWN_CODE_FILE "/proc/self/exe"

/* A function that does nothing: where it is in that file, and a call of it. */
uint64_t own_code_offset(void);
void own_code_call(void);

/* A probe that only the thread which has set it can hit. */
struct own_probe {
	struct engine *engine;
	char *event;
	GArray *opened;
	int link; /* its perf event */
};

/* At the entry of that function; or else at the return of the one at this address. Both wait. */
struct own_probe *own_probe_new(struct engine *engine, GError **error);
struct own_probe *own_return_probe_new(struct engine *engine, uintptr_t function, GError **error);
void own_probe_free(struct own_probe *probe);
DEFINE_OWNED(own_probe, own_probe_free)

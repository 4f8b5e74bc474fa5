/* What all the probes of one mount share in the kernel. Safe to use from any thread. */
#pragma once

#include "fs/engine/supervisor_call.h"
#include "resolver/resolver.h"

/* The names of every thread of the daemon, and of the children that parse for it. */
#define TRACER_COMM "probefs"
#define PARSER_COMM "probefs-parser"

struct tracer {
	struct tracefs *tracefs;
	struct resolver *resolver;
	struct supervisor_link supervisor;
	struct sideband_thread *sideband_thread; /* while the threads run */
	unsigned cpus;				 /* that are or could be online */
	size_t buffer;	 /* bytes per CPU asked for, or 0 for a share of `memory` */
	size_t memory;	 /* for all rings together */
	GArray *threads; /* pid_t: the daemon's own; set before the first probe */
	char *not_own;	 /* a kernel filter that rejects their hits */

	/* The kernel's records know nothing of the daemon's namespaces. */
	bool in_pid_namespace;
	int64_t clock_offset; /* record_clock less the kernel's own CLOCK_MONOTONIC */

	/*
	 * To delete an event, the kernel visits each event of each instance. So once this is set,
	 * events are left to the last sweep, which comes when no instance is left.
	 */
	_Atomic bool is_closing;

	GMutex lock; /* guards the rest */
	size_t memory_used;
	struct instance *spare;
};

/* Borrows `tracefs` and `resolver`. */
struct tracer *tracer_new(struct tracefs *tracefs, struct resolver *resolver, size_t buffer,
			  size_t memory);
void tracer_free(struct tracer *tracer);

/* Takes note of the threads that this process has now, and its children. It must start no more. */
void tracer_learn_threads(struct tracer *tracer, const GArray *parsers);
bool tracer_owns_thread(const struct tracer *tracer, pid_t thread);

/* Takes one probe's rings from the budget. Returns bytes per CPU, a power of two, or 0. */
size_t tracer_reserve(struct tracer *tracer, GError **error);
void tracer_release(struct tracer *tracer, size_t bytes_per_cpu);
size_t tracer_memory_used(struct tracer *tracer);

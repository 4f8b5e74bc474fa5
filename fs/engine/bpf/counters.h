/*
 * Counts that programs raise and the daemon reads. CPUs count apart, so as not to slow each other.
 */
#pragma once

#include "fs/engine/bpf/map.h"

/* `name` is as a map's. `cpus` is how many are or could be online. */
struct counters *counters_new(const char *name, unsigned count, unsigned cpus, GError **error);
void counters_free(struct counters *counters);
DEFINE_OWNED(counters, counters_free)

/* Adds 1, and leaves the address of this CPU's count in R1. Keeps R6 to R9. */
void emit_count(struct code *code, const struct counters *counters, unsigned index);

uint64_t counters_read(const struct counters *counters, unsigned index);

/* A counted reference to a probe, and what never changes about it. Safe in any thread. */
#pragma once

#include "resolver/common/owned.h"

#include <stdbool.h>
#include <stdint.h>

struct probe;
struct probe_set;

struct probe *probe_ref(struct probe *probe);
void probe_unref(struct probe *probe);
DEFINE_OWNED(probe, probe_unref)

/* For a probe that is or was installed. */
uint64_t probe_number(const struct probe *probe);

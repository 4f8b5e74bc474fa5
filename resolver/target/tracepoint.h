/*
 * A system of tracepoints as a target. Their formats are read afresh each time: modules add to
 * them.
 */
#pragma once

#include "resolver/target/target_kind.h"

extern const struct target_ops tracepoint_ops;

GPtrArray *tracepoint_systems(const struct resolver_options *options);

/* The kernel's answer to POINT_TRACEPOINT, from vmlinux and the modules. `path` is SYSTEM/NAME. */
struct plan *tracepoint_plan(GPtrArray *images, const char *path,
			     const struct wanted_fields *wanted, GError **error);

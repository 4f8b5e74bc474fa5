/*
 * A system of tracepoints as a target. Their formats are read afresh each time: modules add to
 * them.
 */
#pragma once

#include "resolver/target/target_kind.h"

extern const struct target_ops tracepoint_ops;

GPtrArray *tracepoint_systems(const struct resolver_options *options);

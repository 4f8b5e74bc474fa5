/*
 * A small process that removes the mount and its probes if the daemon dies without doing so. Until
 * then it makes the engine's calls that must not be cut short.
 */
#pragma once

#include "fs/daemon/mountpoint.h"
#include "fs/engine/engine.h"

/* Call it from the main thread, before there is any other. Returns its pid, or -1. */
pid_t supervisor_start(const struct mountpoint *mountpoint, struct engine *engine, GError **error);

/* The daemon has cleaned up by itself. */
void supervisor_dismiss(pid_t supervisor);

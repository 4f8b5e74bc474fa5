/* Captures in a trace instance of the probe's own, read a binary page at a time. */
#pragma once

#include "fs/engine/capture/kind.h"

/* Sets `*capture` at once, so that a failure is undone like a removal. */
bool ftrace_capture_open(struct capture **capture, const struct capture *common, GError **error);

/* The way from a capture, which knows nothing of streams, to its probe's readers. */
#pragma once

#include "fs/engine/sideband_thread.h"

/* `tree` is a struct tree. Takes its lock. */
notify_function notice_from_capture;

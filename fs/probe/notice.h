/* The way from a capture, which knows nothing of streams, to its probe's readers. */
#pragma once

#include "fs/engine/engine.h"

/* `tree` is a struct tree. Takes its lock. */
capture_notify notice_from_capture;

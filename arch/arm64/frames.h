/* How the code of arm64 makes and leaves its frames. */
#pragma once

#include "arch/common/frames.h"

extern const struct arch_frames arch_frames_arm64;

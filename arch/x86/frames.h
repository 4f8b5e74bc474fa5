/* How the code of x86 makes and leaves its frames. */
#pragma once

#include "arch/common/frames.h"

extern const struct arch_frames arch_frames_x86_64, arch_frames_i386;

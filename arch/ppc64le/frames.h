/* How the code of ppc64le makes and leaves its frames. */
#pragma once

#include "arch/common/frames.h"

extern const struct arch_frames arch_frames_ppc64le;

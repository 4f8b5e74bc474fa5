/* The instructions of ppc64le. */
#pragma once

#include "arch/common/code.h"

extern const struct arch_code arch_code_ppc64le;

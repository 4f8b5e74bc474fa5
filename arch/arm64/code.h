/* The instructions of arm64. */
#pragma once

#include "arch/common/code.h"

extern const struct arch_code arch_code_arm64;

/* arm64, by its calling convention AAPCS64. */
#pragma once

#include "arch/common/arch.h"

extern const struct arch arch_arm64;

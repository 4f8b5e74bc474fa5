/* The instructions of x86, in 64-bit and in 32-bit mode. */
#pragma once

#include "arch/common/code.h"

extern const struct arch_code arch_code_x86_64, arch_code_i386;

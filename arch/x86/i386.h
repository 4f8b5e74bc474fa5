/* 32-bit x86 programs, as an x86-64 kernel sees them. */
#pragma once

#include "arch/common/arch.h"

extern const struct arch arch_i386;

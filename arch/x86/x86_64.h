/* x86-64, by the System V psABI. */
#pragma once

#include "arch/common/arch.h"

extern const struct arch arch_x86_64;

/* ppc64le, by the ELFv2 ABI. */
#pragma once

#include "arch/common/arch.h"

extern const struct arch arch_ppc64le;

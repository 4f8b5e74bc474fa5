/* `arch_code.usage` for the machines whose instructions are one word each. */
#pragma once

#include "arch/common/code.h"

unsigned arm64_usage(struct code code, unsigned number);
unsigned ppc64le_usage(struct code code, unsigned number);

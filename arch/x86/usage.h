/* What the common integer instructions of x86 do with a register that passes values. */
#pragma once

#include "arch/common/code.h"

/* For `arch_code.usage`. */
unsigned x86_usage_64(struct machine_code code, unsigned number);
unsigned x86_usage_32(struct machine_code code, unsigned number);

/* What the common instructions of arm64 do with an integer register. */
#pragma once

#include "arch/common/code.h"

/* For `arch_code.usage`. */
unsigned arm64_usage(struct machine_code code, unsigned number);

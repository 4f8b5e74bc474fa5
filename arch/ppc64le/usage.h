/* What the common instructions of ppc64le do with an integer register. */
#pragma once

#include "arch/common/code.h"

/* For `arch_code.usage`. */
unsigned ppc64le_usage(struct machine_code code, unsigned number);

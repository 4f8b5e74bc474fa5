/* A function of the daemon's own that does nothing, for trying out uprobes on. */
#pragma once

#include <stdint.h>

#define OWN_CODE_FILE "/proc/self/exe"

uint64_t own_code_offset(void);
void own_code_call(void);

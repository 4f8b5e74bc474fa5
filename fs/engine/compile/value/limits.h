/* How much one site's program can read, for the resolver. */
#pragma once

#include "resolver/plan/engine_limits.h"

/* The rest of a program is for the filter, and for all that is not a value. */
#define MOST_VALUE_INSTRUCTIONS 9000

extern const struct engine_limits bpf_limits;

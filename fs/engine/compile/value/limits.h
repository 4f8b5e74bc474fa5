/* How much one site's program can read, for the resolver. */
#pragma once

#include "resolver/plan/engine_limits.h"

extern const struct engine_limits bpf_limits;

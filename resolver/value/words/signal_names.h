/* The names of signals, as the shell's `kill -l` has them. */
#pragma once

#include "resolver/plan/plan.h"

/* A new array of struct enumerator. */
GArray *signal_names(void);

/* The flags of open, mmap and clone, on the machine that probefs was built for. */
#pragma once

#include "resolver/plan/plan.h"

#define SYSTEM_FLAG_PREFIXES "O_, PROT_, MAP_ and CLONE_"

/* A new array of struct enumerator, in the order of printing. NULL for any other prefix. */
GArray *system_flags(const char *prefix);

/* Puts flags in the order of their lowest bits, each before those that are a part of it. */
void flags_sort(GArray *flags);

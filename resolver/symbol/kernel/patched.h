/* The instructions that the kernel rewrites while it runs, and so allows no probe on. */
#pragma once

#include "resolver/symbol/dwarf/debug.h"

/* The addresses in a debug file's jump label and static call tables. */
GHashTable *patched_addresses(const struct debug *debug);

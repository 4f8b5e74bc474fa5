/* Builds the index of a file that has none in the cache. */
#pragma once

#include "resolver/symbol/dwarf/index.h"

/* `folder` holds the file; see split_unit. */
struct index *index_build(Dwarf *dwarf, const char *folder, struct progress *progress);

/* Signals' trampolines and the starts of threads and contexts, recognised by their bytes. */
#pragma once

#include "arch/common/code.h"
#include "resolver/unwind/rule_map.h"

/* Adds to the map's layer. */
void known_code_add(struct rule_map *map, struct machine_code code);

/* Finds the functions in the code that no table describes, and gives them rules by their code. */
#pragma once

#include "resolver/unwind/rule_map.h"

/* Adds whole layers. `entry_point` may be 0. */
void bare_code_add(struct rule_map *map, Elf *elf, uint64_t entry_point);

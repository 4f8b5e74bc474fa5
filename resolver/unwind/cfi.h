/* The rules in a file's call frame information (CFI). Each of these adds to the map's layer. */
#pragma once

#include "resolver/unwind/rule_map.h"

void cfi_add_eh_frame(struct rule_map *map, Elf *elf);

/* `elf` is the program or its debug file. False if it has no such section. */
bool cfi_add_debug_frame(struct rule_map *map, Elf *elf);

/* The rules in Go's function table, which has the depth of the stack at each instruction. */
#pragma once

#include "resolver/symbol/go/table.h"
#include "resolver/unwind/rule_map.h"

/* Adds to the map's layer. */
void go_frames_add(struct rule_map *map, const struct go_table *table);

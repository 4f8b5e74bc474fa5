/* probes/: a symlink to each probe that has a node, by its number. */
#pragma once

#include "fs/tree/core/node.h"

extern const struct node_kind probes_kind;

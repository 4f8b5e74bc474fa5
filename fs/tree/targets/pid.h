/* pid/: each process's program and libraries, as it has them mapped. */
#pragma once

#include "fs/tree/core/node.h"

extern const struct node_kind processes_kind;

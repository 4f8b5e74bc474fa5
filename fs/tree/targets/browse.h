/* A function's callees/, callers/ and types/. */
#pragma once

#include "fs/tree/core/node.h"

/* Its variant is an enum relation. */
extern const struct node_kind related_kind;

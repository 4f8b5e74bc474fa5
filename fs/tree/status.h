/* The `status` file. */
#pragma once

#include "fs/tree/core/node.h"

extern const struct node_kind status_kind;

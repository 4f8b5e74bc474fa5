/* `help` at the top: the mount on one screen of 24 lines and 80 columns. */
#pragma once

#include "fs/tree/core/node.h"

extern const struct node_kind help_kind;

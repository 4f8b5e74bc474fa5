/* bin/: the machine's folders, its programs and libraries, and the symlinks that lead to those. */
#pragma once

#include "fs/tree/core/node.h"

extern const struct node_kind bin_folder_kind;

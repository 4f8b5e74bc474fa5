/* A probe's folder: its streams, its settings and the files that report on it. */
#pragma once

#include "fs/tree/core/node.h"

#define PROBE_MARK S_ISVTX /* on a probe's folder; `cp -r` gives itself away by copying it */

/* For refusals, in an order in which they can be copied. */
#define SETTING_NAMES "scope, since, args, match, filter, stack, by, value and enable"

extern const struct node_kind probe_folder_kind;

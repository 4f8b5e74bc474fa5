/* NAME.args and NAME.stats: the unlisted files beside a probe that `touch` has made. */
#pragma once

#include "fs/tree/core/node.h"

bool sidecar_lookup(struct node *folder, const char *name, struct child *child);

/* Removes what dead mounts left in the kernel, and nothing else. */
#pragma once

#include "fs/engine/common/tracefs.h"

/*
 * A descriptor does not see its own lock, so this mount's things count as left over too: call it
 * before the first probe or after the last. Returns false if something was still in use.
 */
bool sweep_leftovers(const struct tracefs *tracefs);

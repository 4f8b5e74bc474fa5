/* Where the kernel's symbols are at run time, even if /proc/kallsyms hides that. */
#pragma once

#include "fs/engine/common/state.h"

/*
 * Sets each of `addresses` to that of the same entry of `names` (char: "SYMBOL" or
 * "MODULE:SYMBOL"), or to 0 if the kernel has no such symbol. Refuses if it cannot find out. Waits,
 * and as long for one name as for many; for none it returns at once.
 */
bool kernel_symbols_find(struct engine *engine, const GPtrArray *names, uint64_t *addresses,
			 GError **error);

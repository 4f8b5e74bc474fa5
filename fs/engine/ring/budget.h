/* Shares out the memory that the rings of all captures may take together. */
#pragma once

#include "fs/engine/common/state.h"

/* Takes one capture's rings from the budget. Returns bytes per CPU, a power of two, or 0. */
size_t budget_reserve(struct engine *engine, GError **error);
void budget_release(struct engine *engine, size_t bytes_per_cpu);

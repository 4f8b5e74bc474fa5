/* Finds by trial where the kernel keeps the time at which a task was made, so as to need no BTF. */
#pragma once

#include "fs/engine/common/state.h"

/* Its offset in struct task_struct, or -1. Until it has been found, this waits. */
int start_time_offset(const struct engine *engine);

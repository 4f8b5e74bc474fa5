/* probefs --check. */
#pragma once

#include "fs/daemon/options.h"

/* Prints what this machine supports, and what the rest needs. Returns whether it can mount. */
bool check_machine(const struct options *options);

/* How the daemon's view differs from the host's, in which the kernel writes its records. */
#pragma once

#include "resolver/common/refusal.h"

#include <stdint.h>

/* Whether the daemon is in a pid namespace. */
bool namespace_hides_host_ids(void);

/* The nanoseconds that a time namespace adds to CLOCK_MONOTONIC, here and in later children. */
int64_t namespace_clock_offset(void);

/* Refuses a /proc whose ids are not those that this process's system calls take. */
bool namespace_check_proc(GError **error);

/* The bpf system call answers EPERM for many reasons. This finds out which it was. */
#pragma once

#include "resolver/common/refusal.h"

/* As refuse_from_kernel. */
bool refuse_from_bpf(GError **error, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/*
 * Before Linux 5.11, maps and programs count as locked memory. Raises its limit as far as allowed.
 */
void memlock_raise(void);

/* What that limit still stands in the way of, and the remedy, as a new string; or NULL. */
char *memlock_obstacle(void);

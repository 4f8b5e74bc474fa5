/* A timer has one site, which is in no function and sees the kernel's globals. */
#pragma once

#include "resolver/symbol/image.h"

/* Leaves the plan's `timer` unset. With `kernel` NULL there are no globals. */
struct plan *timer_plan(const struct resolver_options *options, struct image *kernel,
			const char *name, const struct wanted_fields *wanted, GError **error);

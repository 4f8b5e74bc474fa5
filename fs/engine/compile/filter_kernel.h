/* The part of a filter that the kernel can apply, in the language of tracefs. */
#pragma once

#include "fs/engine/compile/lower.h"
#include "fs/filter/filter.h"

/* The kernel's share for one site, or NULL if it has none. */
char *filter_for_kernel(const struct filter *filter, const struct plan *plan,
			const struct lowered_site *site);

/*
 * Functions that tail-call one callee all have a site at its return, and each would cost the target
 * a record. So sites that read the same values at the same address share one probe. This gives the
 * plan that goes into the kernel, without those sites and the ones that were taken out.
 */
#pragma once

#include "fs/engine/compile/lower.h"

#define NOT_INSTALLED G_MAXUINT

struct sharing {
	struct lowered_plan *whole;
	struct lowered_plan *installed; /* borrows its sites; it may be the whole itself */
	unsigned *in_whole;		/* for each of those, its index in the whole plan */

	/* These have an entry for each site of the whole plan. */
	unsigned *in_installed; /* the index of the site that serves it, or NOT_INSTALLED */
	unsigned *recorded_as;	/* the index of that site in the whole plan, or else its own */
};

/* `omitted` has a flag for each site, or is NULL. */
struct sharing *sharing_new(struct lowered_plan *plan, const bool *omitted, bool may_share);
void sharing_free(struct sharing *sharing);
DEFINE_OWNED(sharing, sharing_free)

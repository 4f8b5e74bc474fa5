/* Each makes one random trial, and exits if the kernel and the definition disagree. */
#pragma once

#include "tests/differential/rig.h"

/* What the runs came to, which shows that the trials are not all of one kind. */
struct tally {
	unsigned yes; /* a formula had a value, an event passed, or it had a new key */
	unsigned no;
};

void check_formulas(const struct rig *rig, struct tally *tally);
void check_filter(const struct rig *rig, struct tally *tally);
void check_counts(const struct rig *rig, struct tally *tally);

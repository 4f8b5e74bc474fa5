/* Asks the kernel what a probe's rings do not tell: hits missed, and calls unpaired. */
#pragma once

#include "fs/probe/state/probe.h"

/*
 * Tells the readers what was missed. `is_for_stats` also brings `reason` and `unpaired` up to date.
 * It does not wait for a change, which can take a minute, nor for another caller while a large
 * batch runs, but returns false.
 */
bool probe_inspect(struct probe *probe, bool is_for_stats);

/* Whether it is worth asking again. Needs the probe's `lock`. */
bool probe_may_have_missed(const struct probe *probe);

/* These need `changing`, and a probe that has its attachment. */
void probe_count_missed(struct probe *probe);
void probe_count_unpaired(struct probe *probe);

/* Why it does not record although it should, or NULL. Needs either lock, and the attachment. */
const char *probe_fault(const struct probe *probe);

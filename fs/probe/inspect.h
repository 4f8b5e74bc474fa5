/* Asks the kernel what a probe's rings do not tell: hits that it missed, and sites that have gone.
 */
#pragma once

#include "fs/probe/state/probe.h"

/*
 * Tells the readers what was missed. `with_fault` also brings the reason in `stats` up to date. It
 * does not wait for a change, which can take a minute, nor for another caller while a large batch
 * runs, but returns false.
 */
bool probe_inspect(struct probe *probe, bool with_fault);

/* These two need `changing`, and a probe that has its attachment. */

void probe_count_missed(struct probe *probe);

/* Why it does not record although it should, or NULL. If that never waits, `lock` will do. */
const char *probe_fault(const struct probe *probe);

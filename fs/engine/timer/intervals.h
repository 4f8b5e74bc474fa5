/*
 * Any one CPU can go offline, be throttled or have its program skipped. So an interval timer ticks
 * on them all, and the first tick in each interval claims it.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/engine/common/state.h"

struct intervals *intervals_new(const struct engine *engine, uint64_t period, GError **error);
void intervals_free(struct intervals *intervals);

/* The first interval ends a period from now. No program may be running. */
void intervals_restart(struct intervals *intervals);

/* Jumps unless this tick is the first of its interval. Keeps R6 to R9. */
void emit_claim_interval(struct code *code, const struct intervals *intervals, struct label taken);

/* How many have passed without a tick, between two that had one. */
uint64_t intervals_unclaimed(const struct intervals *intervals);

/*
 * Tells a call from a loop's next pass, where both arrive at one site. A pass comes straight from a
 * SITE_LOOP on the loop's branch, so each thread's last site decides.
 *
 * That site is unknown while the sites are being switched, and after a loss. A thread can be caught
 * just then between the branch and the head, so its first hit is in doubt for a while.
 */
#pragma once

#include "fs/record/record.h"
#include "resolver/plan/plan.h"

/* Long enough for such a thread to have had a CPU again. */
#define LOOPS_DOUBT_NS (100 * UINT64_C(1000000))

struct loops {
	GHashTable *copies;  /* those that have a SITE_LOOP */
	GHashTable *threads; /* by copy and thread: whether it is past a SITE_LOOP */
	uint64_t lost_until;
	uint64_t disarmed_at; /* when the first site was, or UINT64_MAX */
	uint64_t doubtful;    /* hits after a loss that may have been calls */
};

/* NULL for a plan without a SITE_LOOP. */
struct loops *loops_new(const struct plan *plan);
void loops_free(struct loops *loops);

/* Sees each hit in time order; all sites were armed at `armed_at`. True if it is the loop's and so
 * no event, or may be. */
bool loops_take(struct loops *loops, const struct site *site, const struct record *record,
		uint64_t armed_at);

void loops_lose(struct loops *loops, const struct record *loss);

/* The sites are about to be switched off; and on again, with no earlier record left to come. */
void loops_suspend(struct loops *loops, uint64_t time);
void loops_resume(struct loops *loops);

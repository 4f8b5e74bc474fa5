/*
 * A hit is not always an event. A call is two hits, which have to be paired. A function that starts
 * with a loop passes its entry again on each round. One that ends in a tail call returns where its
 * callee does, and so do the callee's other callers. This folder tells these cases apart, from the
 * hits in time order.
 */
#pragma once

#include "fs/stream/calls/loops.h"
#include "fs/stream/calls/pairing.h"

struct calls {
	struct pairing *pairing; /* for a `call`; else NULL */
	struct pairing *tails;	 /* the frames past a SITE_TAIL; NULL without such sites */
	struct loops *loops;	 /* or NULL */
	/* When the last site was armed; UINT64_MAX while that goes on. */
	_Atomic uint64_t armed_at;
};

/* Whether this would go wrong if the kernel filtered the plan's hits. */
bool calls_need_every_hit(const struct plan *plan);

/* With `ends_are_filtered` by the kernel, a beginning without an end is no news. */
void calls_init(struct calls *calls, const struct plan *plan, bool ends_are_filtered);
void calls_destroy(struct calls *calls);

/*
 * Whether the hit makes an event; sets `*call` if that is because it ends one. Sets `*is_of_call`
 * if the hit belongs to a call of the site's function, and so is not idle.
 */
bool calls_take(struct calls *calls, const struct hit *hit, const struct record *record,
		const struct open_call **call, bool *is_of_call);

/*
 * Sites are switched one at a time, so a hit is not believed meanwhile. Suspend before disarming;
 * resume before arming again, once all earlier records have been taken.
 */
void calls_suspend(struct calls *calls, uint64_t time);
void calls_resume(struct calls *calls);

/* Gives up what the lost records could have changed. */
void calls_lose(struct calls *calls, const struct record *loss);

/* The events newly known to be lost. `loss` is the record that was just taken, if it was one. */
uint64_t calls_take_lost(struct calls *calls, const struct record *loss);

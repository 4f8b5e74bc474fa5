/* Shows each hit to the tail frames, the loops and the pairing, in that order. */
#include "fs/stream/calls/calls.h"

/* No return address is likely to start a page, but the kernel's trampoline for uretprobes does. */
#define SMALLEST_PAGE 4096

/* What a SITE_CALL_WHOLE is paired with: it has no fields, and no time has passed since. */
static const struct open_call no_beginning = {.time = UINT64_MAX, .site = &(struct site_layout){0}};

bool calls_need_every_hit(const struct plan *plan)
{
	return plan_has_role(plan, SITE_LOOP) || plan_has_role(plan, SITE_LOOP_EXIT) ||
	       plan_has_role(plan, SITE_TAIL);
}

void calls_init(struct calls *calls, const struct plan *plan, bool ends_are_filtered)
{
	*calls = (struct calls){
		.pairing = plan_pairs_calls(plan) ? pairing_new(ends_are_filtered) : NULL,
		.tails = plan_has_role(plan, SITE_TAIL) ? pairing_new(true) : NULL,
		.loops = loops_new(plan),
	};
}

void calls_destroy(struct calls *calls)
{
	g_clear_pointer(&calls->pairing, pairing_free);
	g_clear_pointer(&calls->tails, pairing_free);
	g_clear_pointer(&calls->loops, loops_free);
}

void calls_suspend(struct calls *calls, uint64_t time)
{
	if (calls->pairing)
		pairing_suspend(calls->pairing, time);
	if (calls->tails)
		pairing_suspend(calls->tails, time);
	if (calls->loops)
		loops_suspend(calls->loops, time);
}

void calls_resume(struct calls *calls)
{
	if (calls->pairing)
		pairing_resume(calls->pairing);
	if (calls->tails)
		pairing_resume(calls->tails);
	if (calls->loops)
		loops_resume(calls->loops);
}

void calls_lose(struct calls *calls, const struct record *loss)
{
	if (calls->pairing)
		pairing_lose(calls->pairing, loss);
	if (calls->tails)
		pairing_lose(calls->tails, loss);
	if (calls->loops)
		loops_lose(calls->loops, loss);
}

/* A doubtful beginning of a call is counted when its end finds no partner. */
uint64_t calls_take_lost(struct calls *calls, const struct record *loss)
{
	uint64_t lost = loss ? loss->lost : 0;

	if (calls->pairing)
		return pairing_take_lost(calls->pairing);
	if (calls->loops) {
		lost += calls->loops->doubtful;
		calls->loops->doubtful = 0;
	}
	return lost;
}

/* An exception leaves a frame open, and a direct call of the callee may be the next to use it. */
static bool ends_own_call(struct pairing *tails, const struct hit *hit, const struct record *record)
{
	const struct site *site = hit->site->site;
	const struct open_call *call = pairing_end(tails, hit, record);
	uint64_t then;
	uint64_t now;

	if (!site->is_in_callee)
		return true;
	return call && record_get(&hit->site->record.return_address, hit->values, &now) &&
	       record_get(&call->site->record.return_address, call->data, &then) &&
	       (now == then || now % SMALLEST_PAGE == 0);
}

/* A frame that is open already is that of a loop at the entry, on its next pass. */
static bool opens_frame(struct pairing *tails, const struct hit *hit, const struct record *record)
{
	unsigned before = tails->by_age.length;

	pairing_begin(tails, hit, record);
	return tails->by_age.length != before;
}

static bool belongs_to_call(struct calls *calls, const struct hit *hit, const struct record *record)
{
	const struct site *site = hit->site->site;
	uint64_t counts;

	/* A frame whose return went unseen would pass for the function's at a later one. */
	if (site->role == SITE_TAIL)
		return record->time < calls->armed_at || opens_frame(calls->tails, hit, record);
	if (calls->loops && loops_take(calls->loops, site, record, calls->armed_at))
		return false;
	if (record_get(&hit->site->record.condition, hit->values, &counts) && !counts)
		return false;
	return !site->return_address || ends_own_call(calls->tails, hit, record);
}

bool calls_take(struct calls *calls, const struct hit *hit, const struct record *record,
		const struct open_call **call, bool *is_of_call)
{
	const struct site *site = hit->site->site;

	if (!belongs_to_call(calls, hit, record))
		return false;
	*is_of_call = true;
	if (site->role == SITE_CALL_BEGIN)
		pairing_begin(calls->pairing, hit, record);
	else if (site->role == SITE_CALL_WHOLE)
		*call = &no_beginning;
	else if (site->role == SITE_CALL_END)
		*call = pairing_end(calls->pairing, hit, record);
	return site->role == SITE_HIT || *call;
}

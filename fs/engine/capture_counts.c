/* The part of engine.h that hands over what the kernel has counted. */
#include "fs/engine/capture_parts.h"

#include "fs/engine/stack/address_names.h"
#include "fs/engine/stack/stacks.h"
#include "fs/engine/summary/harvest.h"

struct stack_judge {
	struct key_judge judge;
	const struct capture *capture;
};

bool capture_can_count(const struct capture *capture)
{
	return capture->counts;
}

void capture_set_output(struct capture *capture, bool counts, bool sends)
{
	if (capture->counts)
		counts_set_output(capture->counts, counts, sends);
}

void capture_close_counts(struct capture *capture)
{
	if (capture->counts)
		harvest_close(capture->harvest);
}

static bool is_outdated(struct key_judge *judge, uint32_t slot, uint64_t time)
{
	for (const struct capture *each = ((struct stack_judge *)judge)->capture; each;
	     each = each->start)
		if ((each->stacks && stacks_had_changed(each->stacks, slot, time)) ||
		    (each->address_names &&
		     address_names_had_changed(each->address_names, slot, time)))
			return true;
	return false;
}

static void forget(struct key_judge *judge, uint32_t first_slot, uint32_t slots)
{
	for (const struct capture *each = ((struct stack_judge *)judge)->capture; each;
	     each = each->start) {
		if (each->stacks)
			stacks_stop_watching(each->stacks, first_slot, slots);
		if (each->address_names)
			address_names_stop_watching(each->address_names, first_slot, slots);
	}
}

void capture_take_counts(struct capture *capture, struct count_taker *taker)
{
	struct stack_judge stacks = {{is_outdated, forget}, capture};

	if (capture->counts)
		harvest_take(capture->harvest, taker, &stacks.judge);
}

bool capture_counts_are_due(const struct capture *capture)
{
	return capture->counts && counts_are_due(capture->counts);
}

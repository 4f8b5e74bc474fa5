/*
 * What a uprobe's hit costs differs tenfold between machines, so it is measured, with a probe on a
 * function of the daemon's own.
 */
#include "arch/machines.h"
#include "fs/engine/common/own_code.h"
#include "fs/engine/engine.h"

#include <fcntl.h>

/* Short, so that even on a slow and busy machine some round is not interrupted. */
#define ROUNDS 64
#define HITS_PER_ROUND 4
#define USUAL_COST 5000 /* in a virtual machine, for when there is no room for another probe */

static struct plan *plan_on_self(void)
{
	struct plan *plan = plan_new(PLAN_PROGRAM);
	struct site *site = site_new();

	site->function = g_strdup("only_return");
	site->description = g_strdup(site->function);
	plan->arch = arch_running();
	site->file_offset = own_code_offset();
	g_ptr_array_add(plan->sites, site);
	plan->file = open(OWN_CODE_FILE, O_RDONLY | O_CLOEXEC);
	return plan;
}

/* The quickest round is the one that nothing else has held up. */
static uint64_t time_hits(void)
{
	uint64_t least = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = record_clock();

		for (int i = 0; i < HITS_PER_ROUND; i++)
			own_code_call();

		uint64_t elapsed = record_clock() - start;
		least = MIN(least, elapsed);
	}
	return least / HITS_PER_ROUND;
}

static uint64_t measure(struct engine *engine)
{
	owned(plan) plan = plan_on_self();
	owned(capture) capture =
		capture_open(engine, &(struct capture_options){.plan = plan}, NULL);

	return capture && capture_arm(capture, true, NULL) ? time_hits() : 0;
}

uint64_t engine_uprobe_cost(struct engine *engine)
{
	static _Atomic uint64_t cost;

	if (!cost)
		cost = measure(engine);
	return cost ? cost : USUAL_COST;
}

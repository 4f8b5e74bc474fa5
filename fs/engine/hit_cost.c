/*
 * What a uprobe's hit costs differs tenfold between machines, so it is measured, with a probe on a
 * function of the daemon's own.
 */
#include "arch/machines.h"
#include "fs/engine/engine.h"

#include <fcntl.h>
#include <link.h>

/* Short, so that even on a slow and busy machine some round is not interrupted. */
#define ROUNDS 64
#define HITS_PER_ROUND 4
#define USUAL_COST 5000 /* in a virtual machine, for when there is no room for another probe */

G_GNUC_NO_INLINE static void only_return(void)
{
	__asm__ volatile("");
}

/* The first object is the program itself. */
static int find_offset(struct dl_phdr_info *program, G_GNUC_UNUSED size_t size, void *site)
{
	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		uint64_t within = (uintptr_t)only_return - program->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz)
			((struct site *)site)->file_offset = segment->p_offset + within;
	}
	return 1;
}

static struct plan *plan_on_self(void)
{
	struct plan *plan = plan_new(PLAN_PROGRAM);
	struct site *site = site_new();

	site->function = g_strdup("only_return");
	site->description = g_strdup(site->function);
	plan->arch = arch_running();
	dl_iterate_phdr(find_offset, site);
	g_ptr_array_add(plan->sites, site);
	plan->file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	return plan;
}

/* The quickest round is the one that nothing else has held up. */
static uint64_t time_hits(void)
{
	void (*volatile function)(void) = only_return; /* so that it arrives at the symbol */
	uint64_t least = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = record_clock();

		for (int i = 0; i < HITS_PER_ROUND; i++)
			function();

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

#include "fs/engine/hit_cost.h"

#include "fs/engine/capture.h"

#include <fcntl.h>
#include <link.h>

#define ROUNDS 5
#define HITS_PER_ROUND 50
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

static uint64_t measure(struct tracer *tracer)
{
	owned(plan) plan = plan_on_self();
	struct dynamic_events *dynamic_events =
		dynamic_events_new(tracer, plan, NULL, (char *[]){NULL}, false, NULL);
	owned(capture) capture =
		dynamic_events ? capture_open(dynamic_events, NULL, STACK_NONE, NULL) : NULL;

	return capture && capture->kind->arm(capture, true, NULL) ? time_hits() : 0;
}

uint64_t uprobe_hit_cost(struct tracer *tracer)
{
	static _Atomic uint64_t cost;

	if (!cost)
		cost = measure(tracer);
	return cost ? cost : USUAL_COST;
}

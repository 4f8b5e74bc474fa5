/*
 * Some sites are also hit when their function is not being called: on each pass of a loop, or when
 * somebody else calls the function that it tail-calls. Such an idle hit sends no record but costs
 * the target a trap, and there can be millions. So the programs count them for the overhead guard,
 * and ring a bell now and then, which spares it looking while there are none.
 */
#pragma once

#include "fs/engine/attach/dynamic_events.h"
#include "fs/engine/bpf/frame.h"
#include "fs/system/scope.h"

/* Borrows the plan. `scope` may be NULL. The bell makes the engine's `idle_bells` readable. */
struct idle_hits *idle_hits_new(const struct engine *engine, const struct plan *plan,
				const struct scope *scope, GError **error);
void idle_hits_free(struct idle_hits *idle);
DEFINE_OWNED(idle_hits, idle_hits_free)

/* Whether threads outside the scope meet the breakpoints too. */
bool idle_hits_come_from_outside(const struct idle_hits *idle);

/*
 * A probe's code lies between the first two, which go by the scratch's `use`. A hit that is not
 * idle goes on to `done`. One that is goes to `counted`, where the third belongs.
 */
struct idle_labels {
	struct label counted;
	struct label done;
	struct label count; /* set by the first for the second */
};

void emit_idle_begin(struct code *code, const struct idle_hits *idle,
		     const struct kernel_probe *probe, struct idle_labels *labels);
void emit_idle_end(struct code *code, const struct idle_hits *idle,
		   const struct kernel_probe *probe, const struct idle_labels *labels);
void emit_idle_bell(struct code *code, const struct idle_hits *idle);

/* The most instructions that the first two add to a probe. */
unsigned idle_code_length(const struct idle_hits *idle);

/* Silences the bell. Then returns the counts, by each probe's first site, as a new array. */
uint64_t *idle_hits_read(struct idle_hits *idle);
uint64_t idle_hits_total(const struct idle_hits *idle);

/* What a kprobe's hit costs, in ns, as far as these have shown. */
uint64_t idle_hits_kprobe_cost(const struct idle_hits *idle);

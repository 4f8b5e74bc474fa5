/*
 * An interrupt runs under the ids of whatever thread it lands on. Only the kernel's preempt_count
 * tells the two apart, and no helper gives that. arm64 and ppc64le keep it at the start of the
 * task, and x86 among each CPU's variables, which need not have symbols. So it is found by trial:
 * it is the word that counts one hardirq in a timer's interrupt and none at a switch of tasks.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "resolver/plan/plan.h"

/* Takes some milliseconds. */
struct interrupts *interrupts_new(GError **error);
void interrupts_free(struct interrupts *interrupts);
DEFINE_OWNED(interrupts, interrupts_free)

/* False if the trial found nothing. No hit then counts as an interrupt's. */
bool interrupts_are_known(const struct interrupts *interrupts);

/* Jumps if the hit is in an interrupt or a softirq. Keeps R6 to R9. */
void emit_if_in_interrupt(struct code *code, const struct interrupts *interrupts,
			  enum plan_kind kind, struct label target);

/* At a kprobe, R0 = 0 in a thread, 1 in a softirq and 2 in a hardirq. Keeps R6 to R9. */
void emit_kind_of_interrupt(struct code *code, const struct interrupts *interrupts);

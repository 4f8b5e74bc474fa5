/*
 * The kernel raises a marker's semaphore once for each breakpoint that it sets, in the first
 * writable mapping of the semaphore's page, and lowers it once for each that it clears. That goes
 * wrong in a process that loads the file later, if segments share pages as lld and mold make them:
 *
 * - The semaphore's page is first mapped as the end of the RELRO segment, and the count goes there.
 * - The marker's page is mapped twice, which makes two breakpoints and one count.
 *
 * Either way the kernel then fails to lower the semaphore, and leaves the breakpoint in. So such a
 * site goes without its semaphore, and the count is tied to a spare place: bytes that a read-only
 * mapping holds only because they share its last page. The engine does the rest.
 */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/symbol/program.h"

/* Sees to the semaphores of a plan whose sites are those of `markers`, in the same order. */
bool semaphores_plan(struct plan *plan, const struct program *program, const GPtrArray *markers,
		     GError **error);

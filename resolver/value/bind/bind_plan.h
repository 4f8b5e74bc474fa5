/* What can be said only once every site of a plan is bound. */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/value/args/args.h"

/*
 * Ends a plan's binding. Refuses a name that no site had, with the names that exist; sets
 * `plan->args`; and notes the fields that are unknown or were left out.
 */
bool bind_finish(struct plan *plan, struct args *args, GError **error);

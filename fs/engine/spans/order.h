/*
 * One hit can be both a start and an end. If it is the same point, the end has to run first, or it
 * would take the start of its own hit. If they are different points that the compiler has put at
 * one instruction, they have to run in the order of the source.
 */
#pragma once

#include "resolver/plan/plan.h"

/*
 * Whether the start's sites have to be defined and attached before the end's. `is_earlier` says
 * that the start's point comes before the end's within a function.
 */
bool start_is_installed_first(const struct plan *plan, bool is_earlier);

/* What is special about the fields of a span: the start's built-in ones, and the names. */
#pragma once

#include "resolver/plan/plan.h"
#include "resolver/value/args/args.h"

/* For a word whose `built_in` is set. The stack adds no field, since the plan asks for it. */
void add_start_built_in(struct site *site, const struct arg_spec *spec);

/* Once all sites are bound: notes a wish for the stack, or keeps an end's names off the start's. */
void finish_span_side(struct plan *plan, const struct args *args);

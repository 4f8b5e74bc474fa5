/* The variables at a site, from whichever source describes them best. */
#pragma once

#include "resolver/value/args/args.h"
#include "resolver/value/scope/scope.h"

/* Undo it with scope_clear. `args` only keeps look-ups for the next site, and may be NULL. */
void variables_collect(struct variable_scope *scope, const struct pc_context *context,
		       struct args *args);

/* A kernel function's parameters and result from BTF, which has their types but no locations. */
#pragma once

#include "resolver/value/args/args.h"
#include "resolver/value/scope/scope.h"

/* False if BTF does not surely describe this function. `args` keeps an index, and may be NULL. */
bool btf_scope_fill(struct variable_scope *scope, struct args *args);

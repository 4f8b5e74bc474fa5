/* What a C++ thunk does to `this` and to the result. */
#pragma once

#include "resolver/value/scope/scope.h"

/* Does nothing unless the context's `thunk` says so. */
void scope_pass_through_thunk(struct variable_scope *scope);

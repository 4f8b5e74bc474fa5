/* For code that DWARF describes as one function and that is probed as another. */
#pragma once

#include "resolver/value/scope/scope.h"

/* Replaces the parameters by those of the context's `declaration`, and drops the locals. */
void scope_use_declaration(struct variable_scope *scope);

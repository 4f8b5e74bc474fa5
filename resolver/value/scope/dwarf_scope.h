/* Parameters and locals from DWARF. */
#pragma once

#include "resolver/value/scope/scope.h"

/* Adds the variables of the context's function, and sets `has_types`. */
void dwarf_scope_fill(struct variable_scope *scope);

void dwarf_scope_add_parameters(struct variable_scope *scope, Dwarf_Die *function);

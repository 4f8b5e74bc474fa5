/* Applies the calling convention to a function's typed parameters and results. */
#pragma once

#include "resolver/value/scope/scope.h"

/* Gives parameters their locations at the entry, and results theirs on return. */
void abi_locate_variables(struct variable_scope *scope);

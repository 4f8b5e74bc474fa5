/* Parameters that the compiler left out of DWARF. */
#pragma once

#include "arch/common/call.h"
#include "resolver/value/abi/compilation.h"
#include "resolver/value/scope/scope.h"

/* Takes the parts from each parameter of `call` that one missing from DWARF may have shifted. */
void forget_shifted_parameters(struct variable_scope *scope,
			       const struct compiler_traits *compilation, struct call *call);

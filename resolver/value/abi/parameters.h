/* Where a function's parameters are at its entry. */
#pragma once

#include "arch/common/call.h"
#include "resolver/value/abi/compilation.h"
#include "resolver/value/scope/scope.h"

/* Chooses, for each parameter, between where DWARF and where `call` has it. */
void locate_parameters(struct variable_scope *scope, const struct compiler_traits *compilation,
		       struct call *call);

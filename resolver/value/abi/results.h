/* Where a function's results are when it returns. */
#pragma once

#include "arch/common/call.h"
#include "resolver/value/abi/compilation.h"
#include "resolver/value/scope/scope.h"

/* Also sets the scope's `pops_result`. */
void locate_results(struct variable_scope *scope, const struct compiler_traits *compilation,
		    const struct call *call);

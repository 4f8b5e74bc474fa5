/* Where a function's results are when it returns. */
#pragma once

#include "arch/common/call.h"
#include "resolver/value/abi/compilation.h"
#include "resolver/value/scope/scope.h"

/* At a function's entry: sets the scope's `result_address`. */
void locate_result_address(struct variable_scope *scope, const struct call *call);

/* Also sets the scope's `pops_result` and `needs_result_address`. */
void locate_results(struct variable_scope *scope, const struct compiler_traits *compilation,
		    const struct call *call);

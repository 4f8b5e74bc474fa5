/* Parameters that an optimised caller need not pass. */
#pragma once

#include "arch/common/call.h"
#include "resolver/value/abi/compilation.h"
#include "resolver/value/scope/scope.h"

/* Takes from an argument of a function that LLVM optimised the parts that callers may not pass. */
void forget_unused_parts(struct variable_scope *scope, const struct compiler_traits *compilation,
			 const struct variable *parameter, struct argument *argument);

/*
 * Whether Rust passes the parameter by its address, which DWARF has only once the prologue has
 * moved it. LLVM describes nothing through an address that it no longer passes.
 */
bool is_described_later(const struct variable *parameter, const struct argument *argument);

/* As when its address is taken. */
bool stays_in_memory(const struct variable *parameter);

/* Whether the function surely never reads what it is passed in that register. */
bool register_is_idle(const struct pc_context *context, unsigned number);

/* Works out how rustc passes the structs and enums of a function. */
#pragma once

#include "arch/common/call.h"
#include "resolver/value/abi/compilation.h"
#include "resolver/value/scope/scope.h"

/* Sets `passing` in the shapes of the call, where the scope's types make it certain. */
void describe_rust_passing(const struct variable_scope *scope,
			   const struct compiler_traits *compilation, struct call *call);

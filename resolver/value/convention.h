/* What convention.c, which applies a calling convention, shares with the files that doubt it. */
#pragma once

#include "arch/common/call.h"
#include "resolver/value/scope.h"

/* What is known of how a function was compiled. */
struct origin {
	const char *producer;
	bool is_gcc;
	bool is_rust;
	bool is_optimised;
	bool is_external;
	bool is_unusual; /* marked as having a convention of its own */
};

/* Slow: it may search the symbol table. */
bool optimiser_sees_all_callers(const struct pc_context *context, const struct origin *origin);

const struct convention *convention_of(const struct pc_context *context);
struct location location_of_argument(struct scope *scope, const struct argument *argument);

/* Takes the parts from each parameter of `call` that one missing from DWARF may have shifted. */
void omitted_forget_shifted(struct scope *scope, const struct origin *origin, struct call *call);

/* Takes from an argument of a function that LLVM optimised the parts that callers may not pass. */
void unused_forget_parts(struct scope *scope, const struct origin *origin,
			 const struct variable *parameter, struct argument *argument);

/* Chooses, for each parameter, between where DWARF and where `call` has it. */
void entry_place_parameters(struct scope *scope, const struct origin *origin, struct call *call);

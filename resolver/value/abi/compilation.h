/* How a function was compiled, which decides how far it keeps to the calling convention. */
#pragma once

#include "resolver/value/common/pc_context.h"

struct compiler_traits {
	const char *producer;
	bool is_gcc;
	bool is_rust;
	unsigned rust_release; /* 63 for rustc 1.63; 0 if it is not known */
	bool is_optimised;
	bool is_external;
	bool is_unusual; /* marked as having a convention of its own */
};

struct compiler_traits compilation_of(const struct pc_context *context);

/* From LLVM 15, which rustc has from 1.65, one that loses a parameter or its result is unusual. */
static inline bool rust_marks_departures(const struct compiler_traits *compilation)
{
	return compilation->rust_release >= 65;
}

/* Slow: it may search the symbol table. */
bool optimiser_sees_all_callers(const struct pc_context *context,
				const struct compiler_traits *compilation);

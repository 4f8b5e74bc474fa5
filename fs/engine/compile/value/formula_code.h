/* Compiles a formula. Every read is checked. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/compile/value/compilation.h"

/*
 * Leaves the number in R0, or jumps to `fault` if there is none. Keeps R8 and R9, the scratch's
 * `work` after word FORMULA_MAX_STEPS, and all of the stack but its top three words.
 */
void emit_formula(struct code *code, const struct compilation *compilation, const struct site *site,
		  const struct formula *formula, struct label fault);

/* The same, but there is no number either if one of `guards` (struct formula; or NULL) gives 0. */
void emit_guarded_formula(struct code *code, const struct compilation *compilation,
			  const struct site *site, const struct formula *formula,
			  const GPtrArray *guards, struct label fault);

/*
 * If the formula is just the address of a tracepoint's field whose length varies, leaves that
 * length in R0. Otherwise it emits nothing, and returns false.
 */
bool emit_dynamic_length(struct code *code, const struct compilation *compilation,
			 const struct site *site, const struct formula *formula,
			 struct label fault);

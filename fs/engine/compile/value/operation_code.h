/* Compiles the operations of formulas, as operation_apply defines them. */
#pragma once

#include "fs/engine/bpf/code.h"
#include "resolver/plan/formula.h"

/* R0 = R0 OPERATION R1, or a jump to `fault` where that has no value. Spoils R1 to R4. */
void emit_operation(struct code *code, enum operation operation, struct label fault);

/* The same with a constant for R1. */
void emit_operation_constant(struct code *code, enum operation operation, uint64_t right,
			     struct label fault);

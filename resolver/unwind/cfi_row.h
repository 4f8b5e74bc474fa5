/* A row of call frame information as DWARF has it, and the rules that it comes to. */
#pragma once

#include "resolver/unwind/cfi_bytes.h"
#include "resolver/unwind/rule_map.h"

/* The columns that are followed: those of enum unwound, and then this. */
enum {
	COLUMN_STACK_POINTER = UNWOUND_REGISTERS,
	COLUMNS
};

enum cfi_cell_kind {
	CELL_SAME,
	CELL_UNDEFINED,
	CELL_OFFSET,
	CELL_VALUE_OFFSET,
	CELL_REGISTER,
	CELL_EXPRESSION,
	CELL_VALUE_EXPRESSION,
};

struct cfi_cell {
	enum cfi_cell_kind kind;
	uint64_t number; /* the offset, the register, or the size of the expression */
	const uint8_t *expression;
};

struct cfi_row {
	struct cfi_cell cfa; /* a register, an expression or undefined */
	uint64_t cfa_offset; /* from that register */
	struct cfi_cell cells[COLUMNS];
};

void cfi_row_add(struct rule_map *map, const struct cfi_row *row, bool is_signal, uint64_t start,
		 uint64_t end);

/*
 * Runs the instructions of call frame information. libdw would run a function's from the start for
 * each row, and keep every register.
 */
#pragma once

#include "resolver/unwind/cfi_row.h"

/* What a CIE says of the functions that share it. */
struct cfi_common {
	uint64_t code_alignment, data_alignment;
	uint64_t return_column;
	uint8_t address_encoding;
	bool has_augmentation, is_signal;
	struct cfi_row initial;
};

/* Sets `initial`. False if the instructions are not understood. */
bool cfi_run_initial(struct rule_map *map, struct cfi_common *common, struct cfi_bytes program);

/* Adds the rules of one FDE. From an instruction that is not understood, they are unknown. */
void cfi_run(struct rule_map *map, const struct cfi_common *common, struct cfi_bytes program,
	     uint64_t start, uint64_t end);

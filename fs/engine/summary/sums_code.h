/* Compiles the adding of a hit to its totals. */
#pragma once

#include "fs/engine/summary/writer_code.h"

/* Where the counting of one hit can end. Each is for a program that is among the writers. */
struct endings {
	struct label counted;
	struct label no_room;
};

/* Ends a hit, with TOTALS at its struct sums and COUNT set. */
void emit_add_value(struct code *code, const struct counts *counts, struct endings endings);

/* Ends a hit without a value, by counting it at that offset from TOTALS. */
void emit_valueless(struct code *code, const struct counts *counts, size_t offset,
		    struct endings endings);

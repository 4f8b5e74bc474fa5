/* Writes the line table of one unit of DWARF 4. */
#pragma once

#include "resolver/symbol/go/body.h"

struct line_program {
	GHashTable *numbers; /* from a file's entry in the table's `units` to its number */
	GString *files, *code;
};

void line_program_init(struct line_program *program);
void line_program_clear(struct line_program *program);

/* The number of one of the function's files, or 0 if the table has no such file. */
unsigned line_program_file(struct line_program *program, struct go_table *table,
			   const struct go_function *function, int32_t file);

bool line_program_add(struct line_program *program, struct go_table *table,
		      const struct go_function *function, const struct go_body *body);

/* Appends the table to .debug_line, and starts on another. */
void line_program_flush(struct line_program *program, GString *out);

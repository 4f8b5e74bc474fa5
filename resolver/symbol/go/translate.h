/*
 * Go's linker makes its DWARF for functions, inlined calls and lines from the same records as its
 * table. Making that DWARF again lets one set of rules find the sites in both kinds of program.
 * It lacks the types and the variables, and the marks that say where a statement starts.
 */
#pragma once

#include "resolver/symbol/go/table.h"

/*
 * An ELF file with that DWARF, after whatever `base` has for C code. Refuses as go_table_read does.
 */
GBytes *go_table_translate(struct go_table *table, Elf *base, Elf *program, GError **error);

/* Go's table as a source of symbols. */
#pragma once

#include "resolver/symbol/elf/symbols.h"
#include "resolver/symbol/go/table.h"

/* Adds the functions under the names that the linker would have put in a symbol table. */
void symbols_add_go(struct symbols *symbols, struct go_table *table);

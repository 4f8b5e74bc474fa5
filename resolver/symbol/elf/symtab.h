/* ELF's symbol tables as a source of symbols. */
#pragma once

#include "resolver/symbol/elf/symbols.h"

/* Adds what the file's symbol tables define, and returns whether it has a full one (.symtab). */
bool symbols_add_elf(struct symbols *symbols, Elf *elf);

/* The same for a compressed table within the file (MiniDebugInfo). */
bool symbols_add_minidebuginfo(struct symbols *symbols, Elf *elf);

/* Looks up some of a linked file's symbols in one pass; 0 for each that it lacks. */
void elf_addresses(Elf *elf, const char *const *names, uint64_t *addresses, size_t count);

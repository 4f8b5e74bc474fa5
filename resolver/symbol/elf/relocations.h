/* A walk through a file's relocations: struct relocations each = {.elf = elf}. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stddef.h>

struct relocations {
	Elf *elf;

	/* The current one. Without a symbol, `symbol` is all zeros and `name` is empty. */
	GElf_Rela entry;
	GElf_Sym symbol;
	const char *name;

	Elf_Scn *section;
	Elf_Data *entries, *symbols;
	size_t strings;
	bool has_addends;
	int index;
};

bool relocations_next(struct relocations *each);

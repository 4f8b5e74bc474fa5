/* An ELF file's sections by name, and its build id. */
#pragma once

#include "resolver/common/owned.h"

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

DEFINE_OWNED(Elf, elf_end)

/* NULL unless there is such a section, with contents in the file. */
Elf_Scn *elf_section_named(Elf *elf, const char *name);

bool elf_has_dwarf(Elf *elf);
bool elf_section_holds(Elf *elf, const char *name, uint64_t address);

/* In hexadecimal, or NULL. */
char *elf_build_id(Elf *elf);
char *hex_encode(const void *bytes, size_t size);

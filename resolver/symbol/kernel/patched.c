/*
 * Two tables list them, for jump labels and for static calls. Each entry begins with the 32-bit
 * distance from itself to the instruction.
 */
#include "resolver/symbol/kernel/patched.h"

#include "arch/common/code.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/symbol/elf/symtab.h"

#include <string.h>

static const struct patch_table {
	const char *bounds[2];	 /* in vmlinux */
	const char *relocations; /* in a module */
	size_t entry_size;
} tables[] = {
	{{"__start___jump_table", "__stop___jump_table"}, ".rela__jump_table", 16},
	{{"__start_static_call_sites", "__stop_static_call_sites"}, ".rela.static_call_sites", 8},
};

static void add_linked(const struct debug *debug, const struct patch_table *table, GHashTable *set)
{
	uint64_t bounds[2];

	elf_addresses(debug->elf, table->bounds, bounds, 2);

	size_t size = bounds[1] - bounds[0];
	const uint8_t *bytes = debug_bytes(debug, bounds[0], size);

	for (size_t at = 0; bytes && at + table->entry_size <= size; at += table->entry_size)
		g_hash_table_add(set,
				 GSIZE_TO_POINTER(bounds[0] + at +
						  code_signed(code_number(bytes + at, 4), 32)));
}

static void add_unlinked(Elf *elf, const struct patch_table *table, GHashTable *set)
{
	Elf_Data *relocations = elf_getdata(elf_section_named(elf, table->relocations), NULL);
	Elf_Data *symbols = elf_getdata(elf_section_named(elf, ".symtab"), NULL);
	GElf_Rela relocation;
	GElf_Shdr section;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
		if (relocation.r_offset % table->entry_size == 0 &&
		    gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
		    gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section))
			g_hash_table_add(set, GSIZE_TO_POINTER(section.sh_addr + symbol.st_value +
							       relocation.r_addend));
}

GHashTable *patched_addresses(const struct debug *debug)
{
	GHashTable *set = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		add_linked(debug, &tables[i], set);
		add_unlinked(debug->elf, &tables[i], set);
	}
	return set;
}

#include "resolver/symbol/elf/relocations.h"

static bool next_section(struct relocations *each)
{
	GElf_Shdr header;

	do
		each->section = elf_nextscn(each->elf, each->section);
	while (gelf_getshdr(each->section, &header) && header.sh_type != SHT_RELA &&
	       header.sh_type != SHT_REL);
	if (!gelf_getshdr(each->section, &header))
		return false;

	Elf_Scn *symbols = elf_getscn(each->elf, header.sh_link);
	each->has_addends = header.sh_type == SHT_RELA;
	each->entries = elf_getdata(each->section, NULL);
	each->symbols = elf_getdata(symbols, NULL);
	each->strings = gelf_getshdr(symbols, &header) ? header.sh_link : SHN_UNDEF;
	each->index = 0;
	return true;
}

static bool read_entry(struct relocations *each)
{
	GElf_Rel plain;

	if (each->has_addends)
		return gelf_getrela(each->entries, each->index++, &each->entry);
	if (!gelf_getrel(each->entries, each->index++, &plain))
		return false;
	each->entry = (GElf_Rela){plain.r_offset, plain.r_info, 0};
	return true;
}

bool relocations_next(struct relocations *each)
{
	while (!read_entry(each))
		if (!next_section(each))
			return false;
	if (!gelf_getsym(each->symbols, (int)GELF_R_SYM(each->entry.r_info), &each->symbol))
		each->symbol = (GElf_Sym){0};
	each->name = elf_strptr(each->elf, each->strings, each->symbol.st_name) ?: "";
	return true;
}

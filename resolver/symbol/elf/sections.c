#include "resolver/symbol/elf/sections.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <glib.h>

#define LONGEST_BUILD_ID 64

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
			return section;
	}
	return NULL;
}

bool elf_section_holds(Elf *elf, const char *name, uint64_t address)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) && address - header.sh_addr < header.sh_size &&
		    g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
			return true;
	}
	return false;
}

bool elf_has_dwarf(Elf *elf)
{
	return elf_section_named(elf, ".debug_info") || elf_section_named(elf, ".zdebug_info");
}

char *hex_encode(const void *bytes, size_t size)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
	return g_string_free(text, FALSE);
}

char *elf_build_id(Elf *elf)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	return size >= 2 && size <= LONGEST_BUILD_ID ? hex_encode(bytes, size) : NULL;
}

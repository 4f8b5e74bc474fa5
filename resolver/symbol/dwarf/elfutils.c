#include "resolver/symbol/dwarf/elfutils.h"

#include <elfutils/libdwfl.h>
#include <glib.h>
#include <string.h>

/* Older headers have none of these three. The function came together with the reading of packages.
 */
#define COMPRESSED_BY_ZSTD 2
#define PACKAGE_LOCATIONS 5
extern int dwarf_cu_dwp_section_info(Dwarf_CU *cu, unsigned int section, Dwarf_Off *offsetp,
				     Dwarf_Off *sizep) __attribute__((weak));

bool elfutils_reads_packages(void)
{
	return dwarf_cu_dwp_section_info;
}

Dwarf_Off package_locations_offset(Dwarf_CU *unit)
{
	Dwarf_Off offset = 0;

	if (elfutils_reads_packages())
		dwarf_cu_dwp_section_info(unit, PACKAGE_LOCATIONS, &offset, NULL);
	return offset;
}

static Elf_Scn *smallest_zstd_section(Elf *elf)
{
	Elf_Scn *smallest = NULL;
	uint64_t size = UINT64_MAX;
	GElf_Chdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_BY_ZSTD &&
		    header.ch_size < size) {
			smallest = section;
			size = header.ch_size;
		}
	}
	return smallest;
}

/* Any version can be built without zstd, and libelf's error numbers are private. */
bool elfutils_lacks_zstd_for(Elf *elf)
{
	Elf_Scn *section = smallest_zstd_section(elf);

	return section && elf_compress(section, 0, 0) < 0 &&
	       strcmp(elf_errmsg(-1), "unknown compression type") == 0;
}

char *elfutils_zstd_problem(const char *path)
{
	return g_strdup_printf(
		"the debug sections of %s are compressed with zstd, which this "
		"elfutils %s cannot read; use elfutils 0.189 or later with zstd, or run "
		"objcopy --decompress-debug-sections on the file and mount again",
		path, dwfl_version(NULL));
}

char *elfutils_package_problem(const char *path)
{
	return g_strdup_printf(
		"%s is a DWARF package, which this elfutils %s cannot read; use "
		"elfutils 0.191 or later, or keep the .dwo files that it was made from",
		path, dwfl_version(NULL));
}

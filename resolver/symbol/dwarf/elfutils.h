/* What only some versions of elfutils can read. The one that runs may not be the one built with. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

bool elfutils_reads_packages(void);

/* Where a unit's location lists begin within a .dwp package's section; 0 in any other file. */
Dwarf_Off package_locations_offset(Dwarf_CU *unit);

/* Whether the file has sections that zstd compressed, and elfutils does not know zstd. */
bool elfutils_lacks_zstd_for(Elf *elf);

/* The cause and the remedy for the file at `path`, as new strings. */
char *elfutils_zstd_problem(const char *path);
char *elfutils_package_problem(const char *path);

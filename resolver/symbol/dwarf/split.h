/* What is missing of split DWARF. split_unit, in index.h, finds what is there. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Whether libdw would try to open something other than a file as the package, and might wait. */
bool split_package_is_special(Dwarf *dwarf, const char *package);

/* Why that many units were not found and what to do, as a new string. */
char *split_problem(Dwarf *dwarf, const char *folder, const char *package, unsigned missing);

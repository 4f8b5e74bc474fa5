/*
 * With -gsplit-dwarf the file holds only a skeleton of each unit. The real one is in a .dwo file,
 * or in a .dwp package of many.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Replaces a skeleton unit by the real one from its .dwo file; leaves other units alone. */
bool split_unit(Dwarf_Die *unit, const char *folder);

/* Whether libdw would try to open something other than a file as the package, and might wait. */
bool split_package_is_special(Dwarf *dwarf, const char *package);

/* Why that many units were not found and what to do, as a new string. */
char *split_problem(Dwarf *dwarf, const char *folder, const char *package, unsigned missing);

/* Split DWARF: from a skeleton unit to the real one in its .dwo file. */
#include "resolver/symbol/index.h"

#include <dwarf.h>
#include <sys/stat.h>

static bool is_special_file(const char *folder, const char *subfolder, const char *name)
{
	g_autofree char *base = g_path_is_absolute(subfolder)
					? g_strdup(subfolder)
					: g_build_filename(folder, subfolder, NULL);
	g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "/" : base, name, NULL);
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool split_unit(Dwarf_Die *unit, const char *folder)
{
	Dwarf_Die split;
	uint8_t type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0)
		return false;
	if (type != DW_UT_skeleton)
		return true;

	/* libdw opens these two paths itself, and would wait on a FIFO for ever. */
	Dwarf_Attribute found;
	const char *name =
		dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &found)
					 ?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &found));
	const char *built_in = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &found));

	if (!name || is_special_file(folder, "", name) ||
	    (built_in && is_special_file(folder, built_in, name)) ||
	    dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 || !split.addr)
		return false;
	*unit = split;
	return true;
}

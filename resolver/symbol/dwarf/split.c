#include "resolver/symbol/dwarf/split.h"

#include "resolver/common/file.h"
#include "resolver/symbol/dwarf/elfutils.h"
#include "resolver/symbol/dwarf/index.h"
#include "resolver/symbol/elf/sections.h"

#include <dwarf.h>
#include <sys/stat.h>

static bool is_special_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static char *dwo_path(const char *folder, const char *subfolder, const char *name)
{
	g_autofree char *base = g_path_is_absolute(subfolder)
					? g_strdup(subfolder)
					: g_build_filename(folder, subfolder, NULL);

	return g_build_filename(g_path_is_absolute(name) ? "/" : base, name, NULL);
}

/* die_string would go on to the split unit, and so have libdw open its file. */
static const char *own_string(Dwarf_Die *unit, unsigned attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr(unit, attribute, &found));
}

/* Where libdw looks for a skeleton's .dwo file. */
static GPtrArray *dwo_paths(Dwarf_Die *unit, const char *folder)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	const char *name = own_string(unit, DW_AT_dwo_name) ?: own_string(unit, DW_AT_GNU_dwo_name);
	const char *built_in = own_string(unit, DW_AT_comp_dir);

	if (name)
		g_ptr_array_add(paths, dwo_path(folder, "", name));
	if (name && built_in)
		g_ptr_array_add(paths, dwo_path(folder, built_in, name));
	return paths;
}

static bool is_skeleton(Dwarf_CU *unit)
{
	uint8_t type;

	return dwarf_cu_info(unit, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 &&
	       type == DW_UT_skeleton;
}

bool split_unit(Dwarf_Die *unit, const char *folder)
{
	Dwarf_Die split;

	if (!is_skeleton(unit->cu))
		return true;

	/* libdw opens these paths itself, and would wait on a FIFO for ever. */
	g_autoptr(GPtrArray) paths = dwo_paths(unit, folder);
	for (size_t i = 0; i < paths->len; i++)
		if (is_special_file(paths->pdata[i]))
			return false;

	/* It passes over the sections that it cannot decompress, and goes on with the rest. */
	if (dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 ||
	    !split.addr || elfutils_lacks_zstd_for(dwarf_getelf(dwarf_cu_getdwarf(split.cu))))
		return false;
	*unit = split;
	return true;
}

bool split_package_is_special(Dwarf *dwarf, const char *package)
{
	if (!is_special_file(package))
		return false;
	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, NULL, NULL) == 0;)
		if (is_skeleton(cu))
			return true;
	return false;
}

static char *zstd_problem(const char *path)
{
	owned_fd file = file_open(path);
	owned(Elf) elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ, NULL);

	return elfutils_lacks_zstd_for(elf) ? elfutils_zstd_problem(path) : NULL;
}

static char *zstd_problem_of_units(Dwarf *dwarf, const char *folder)
{
	char *problem = NULL;
	Dwarf_Die unit;

	for (Dwarf_CU *cu = NULL;
	     !problem && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;) {
		if (!unit.addr || split_unit(&unit, folder))
			continue;

		g_autoptr(GPtrArray) paths = dwo_paths(&unit, folder);
		for (size_t i = 0; i < paths->len && !problem; i++)
			problem = zstd_problem(paths->pdata[i]);
	}
	return problem;
}

char *split_problem(Dwarf *dwarf, const char *folder, const char *package, unsigned missing)
{
	bool has_package = g_file_test(package, G_FILE_TEST_IS_REGULAR);

	if (has_package && !elfutils_reads_packages())
		return elfutils_package_problem(package);

	char *problem = zstd_problem(package) ?: zstd_problem_of_units(dwarf, folder);
	if (problem)
		return problem;
	if (has_package)
		return g_strdup_printf("%u source files are neither in %s nor in .dwo files; it is "
				       "damaged or of another build, so make it again",
				       missing, package);
	return g_strdup_printf(
		"the .dwo files of %u source files were not found; put them in %s, or "
		"their package at %s%s",
		missing, folder, package,
		elfutils_reads_packages() ? "" : ", which needs elfutils 0.191 or later");
}

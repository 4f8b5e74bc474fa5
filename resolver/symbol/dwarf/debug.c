#include "resolver/symbol/dwarf/debug.h"

#include "resolver/common/file.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/dwarf/elfutils.h"
#include "resolver/symbol/dwarf/index_build.h"
#include "resolver/symbol/dwarf/split.h"
#include "resolver/symbol/dwarf/type_search.h"
#include "resolver/symbol/elf/sections.h"

#include <dwarf.h>
#include <fcntl.h>
#include <string.h>

#define FIRST_SECTION_ADDRESS 0x10000
#define UNITS_KEPT 64
#define INSTANCES_KEPT 10000

/* A module is not linked. Any layout will do, so long as it is always the same. */
static void lay_out_sections(Elf *elf)
{
	uint64_t address = FIRST_SECTION_ADDRESS;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
			continue;
		header.sh_addr = address;
		gelf_update_shdr(section, &header);
		address = ((address + header.sh_size) | 0xfff) + 1;
	}
}

static char *identity_at(const char *path)
{
	owned_fd file = file_open(path);

	return file < 0 ? NULL : file_identity(file);
}

struct debug *debug_new(const char *path, int file, Elf *elf)
{
	struct debug *debug = g_new0(struct debug, 1);
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", file);
	g_autofree char *real = g_file_read_link(link, NULL);
	GElf_Ehdr header;

	debug->path = g_strdup(path);
	debug->folder = g_path_get_dirname(real ?: path);
	debug->package = g_strconcat(real ?: path, ".dwp", NULL);
	debug->package_identity = identity_at(debug->package);
	debug->file = file;
	debug->shared_file = -1;
	debug->program = -1;
	debug->elf = elf;
	debug->has_dwarf = elf_has_dwarf(elf);
	debug->units_read = g_hash_table_new(NULL, NULL);
	debug->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	debug->types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					     (GDestroyNotify)g_array_unref);
	if (gelf_getehdr(elf, &header) && header.e_type == ET_REL)
		lay_out_sections(elf);
	return debug;
}

static void close_dwarf(struct debug *debug)
{
	g_clear_pointer(&debug->dwfl, dwfl_end);
	debug->module = NULL;
	debug->dwarf = NULL;
	g_hash_table_remove_all(debug->units_read);
	g_hash_table_remove_all(debug->definitions);
	g_hash_table_remove_all(debug->types);
}

void debug_free(struct debug *debug)
{
	close_dwarf(debug);
	g_hash_table_unref(debug->units_read);
	g_hash_table_unref(debug->definitions);
	g_hash_table_unref(debug->types);
	g_clear_pointer(&debug->index, index_free);
	g_clear_pointer(&debug->shifts, g_array_unref);
	g_clear_pointer(&debug->made, g_bytes_unref);
	elf_end(debug->elf);
	owned_close(&debug->file);
	owned_close(&debug->shared_file);
	g_free(debug->problem);
	g_free(debug->package_identity);
	g_free(debug->package);
	g_free(debug->folder);
	g_free(debug->path);
	g_free(debug);
}

void debug_refresh(struct debug *debug)
{
	g_autofree char *before = debug->package_identity;

	debug->package_identity = identity_at(debug->package);
	if (!debug->has_dwarf || g_strcmp0(before, debug->package_identity) == 0)
		return;
	close_dwarf(debug);
	g_clear_pointer(&debug->index, index_free);
	g_clear_pointer(&debug->problem, g_free);
}

void debug_replace(struct debug *debug, GBytes *made)
{
	close_dwarf(debug);
	g_clear_pointer(&debug->index, index_free);
	debug->made = made;
	debug->has_dwarf = true;
}

/* A program is read, never mapped: the kernel would plant its probes in our mapping too. */
static int give_main_file(Dwfl_Module *module G_GNUC_UNUSED, void **userdata,
			  const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
			  char **path G_GNUC_UNUSED, Elf **elf)
{
	const struct debug *debug = *userdata;

	if (debug->program < 0)
		return fcntl(debug->file, F_DUPFD_CLOEXEC, 0);
	*elf = debug->made ? elf_memory((char *)g_bytes_get_data(debug->made, NULL),
					g_bytes_get_size(debug->made))
			   : elf_begin(debug->program, ELF_C_READ, NULL);
	return -1;
}

/* libdwfl asks for the debug file unless the main file is one, and then for dwz's. */
static int give_debug_file(Dwfl_Module *module G_GNUC_UNUSED, void **userdata,
			   const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
			   const char *main_path G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
			   GElf_Word crc G_GNUC_UNUSED, char **path G_GNUC_UNUSED)
{
	struct debug *debug = *userdata;
	bool is_separate = debug->program >= 0 && !debug->is_program && !debug->made;
	int file = is_separate && !debug->files_given++ ? debug->file : debug->shared_file;

	return file < 0 ? -1 : fcntl(file, F_DUPFD_CLOEXEC, 0);
}

static int give_section_address(Dwfl_Module *module G_GNUC_UNUSED, void **userdata,
				const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
				const char *section G_GNUC_UNUSED, GElf_Word number,
				const GElf_Shdr *unplaced G_GNUC_UNUSED, Dwarf_Addr *address)
{
	const struct debug *debug = *userdata;
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(debug->elf, number), &header))
		return -1;
	*address = header.sh_addr;
	return 0;
}

/* Reporting a file at this address leaves its addresses as they are. */
static uint64_t link_base(Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			return segment.p_vaddr & -segment.p_align;
	return 0;
}

/* libdw reads the last string of these sections to its NUL, whether there is one or not. */
static bool strings_end(Dwarf *dwarf)
{
	static const char *const names[] = {".debug_str", ".debug_line_str", ".zdebug_str",
					    ".zdebug_line_str"};

	for (size_t i = 0; dwarf && i < G_N_ELEMENTS(names); i++) {
		const Elf_Data *data =
			elf_getdata(elf_section_named(dwarf_getelf(dwarf), names[i]), NULL);

		if (data && data->d_buf && data->d_size &&
		    ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

Dwarf *debug_dwarf(struct debug *debug)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = give_main_file,
		.find_debuginfo = give_debug_file,
		.section_address = give_section_address,
	};
	Dwarf_Addr bias;
	void **userdata;

	if (debug->dwfl)
		return debug->dwarf;

	owned(Elf) program =
		debug->program < 0 ? NULL : elf_begin(debug->program, ELF_C_READ, NULL);
	debug->files_given = 0;
	debug->dwfl = dwfl_begin(&callbacks);
	debug->module = dwfl_report_module(debug->dwfl, debug->path,
					   link_base(program ?: debug->elf), UINT64_MAX - 0xffff);
	dwfl_report_end(debug->dwfl, NULL, NULL);
	if (dwfl_module_info(debug->module, &userdata, NULL, NULL, NULL, NULL, NULL, NULL)) {
		*userdata = debug;
		debug->dwarf = dwfl_module_getdwarf(debug->module, &bias);
	}
	if (!strings_end(debug->dwarf) ||
	    (debug->shared_file >= 0 && !strings_end(dwarf_getalt(debug->dwarf))))
		debug->dwarf = NULL;
	if (split_package_is_special(debug->dwarf, debug->package)) {
		g_free(debug->problem);
		debug->problem = g_strdup_printf(
			"%s should be a DWARF package, and is not a regular file; remove it and "
			"mount again",
			debug->package);
		debug->dwarf = NULL;
	}
	return debug->dwarf;
}

/*
 * Anyone can copy a build id, so the name holds the file's identity as well. The index of a package
 * points into that very package, and is of use only where that can be read.
 */
static char *cache_path(const struct debug *debug, const char *cachedir)
{
	g_autofree char *build_id = elf_build_id(debug->elf);
	g_autofree char *identity = file_identity(debug->file);

	if (!cachedir || !build_id || debug->made)
		return NULL;
	if (debug->package_identity)
		return g_strdup_printf("%s/%s-%s-%s-%s.index", cachedir, build_id, identity,
				       debug->package_identity, dwfl_version(NULL));
	return g_strdup_printf("%s/%s-%s.index", cachedir, build_id, identity);
}

/* libdw would pass over the sections that it cannot decompress, and go on with the rest. */
static char *zstd_problem(const struct debug *debug)
{
	owned(Elf) shared =
		debug->shared_file < 0 ? NULL : elf_begin(debug->shared_file, ELF_C_READ, NULL);
	g_autofree char *shared_name = g_strconcat("the dwz file of ", debug->path, NULL);

	if (elfutils_lacks_zstd_for(debug->elf))
		return elfutils_zstd_problem(debug->path);
	return elfutils_lacks_zstd_for(shared) ? elfutils_zstd_problem(shared_name) : NULL;
}

void debug_index(struct debug *debug, const char *cachedir, struct progress *progress)
{
	g_autofree char *path = cache_path(debug, cachedir);

	debug->problem = zstd_problem(debug);
	debug->index = path && !debug->problem ? index_load(path) : NULL;
	if (debug->index)
		return;
	if (debug->problem || !debug_dwarf(debug)) {
		debug->has_dwarf = false;
		debug->is_damaged = !debug->problem;
		return;
	}

	debug->index = index_build(debug->dwarf, debug->folder, progress);
	if (debug->index->missing_units)
		debug->problem = split_problem(debug->dwarf, debug->folder, debug->package,
					       debug->index->missing_units);
	if (debug->index->instance_count > INSTANCES_KEPT)
		close_dwarf(debug);

	/* A missing .dwo file may yet turn up. */
	if (!path || debug->index->missing_units)
		return;
	index_save(debug->index, path);

	struct index *mapped = index_load(path);
	if (mapped) {
		index_free(debug->index);
		debug->index = mapped;
	}
}

bool debug_die(struct debug *debug, const struct index_instance *instance, Dwarf_Die *die)
{
	Dwarf_Die unit;

	g_hash_table_add(debug->units_read, GUINT_TO_POINTER(instance->unit));
	return debug_dwarf(debug) && dwarf_offdie(debug->dwarf, instance->unit, &unit) &&
	       split_unit(&unit, debug->folder) &&
	       dwarf_offdie(dwarf_cu_getdwarf(unit.cu), instance->die, die);
}

static bool has_enumerator(Dwarf_Die *die, const char *prefix)
{
	Dwarf_Die child;

	for_each_child (&child, die)
		if (g_str_has_prefix(dwarf_diename(&child) ?: "", prefix))
			return true;
	return false;
}

static bool find_definition(Dwarf_Die *parent, int tag, const char *name, Dwarf_Die *die,
			    unsigned depth)
{
	Dwarf_Die child;

	for_each_child (&child, parent) {
		int found = dwarf_tag(&child);

		if (found == DW_TAG_namespace && depth < DEEPEST_DIE &&
		    find_definition(&child, tag, name, die, depth + 1))
			return true;
		if (tag == DW_TAG_enumerator && found == DW_TAG_enumeration_type &&
		    has_enumerator(&child, name)) {
			*die = child;
			return true;
		}
		if (found != tag || dwarf_hasattr(&child, DW_AT_declaration) ||
		    (tag == DW_TAG_variable && !dwarf_hasattr(&child, DW_AT_location)) ||
		    g_strcmp0(dwarf_diename(&child), name) != 0)
			continue;
		*die = child;
		return true;
	}
	return false;
}

static bool define_in(struct debug *debug, Dwarf *dwarf, int tag, const char *name, Dwarf_Die *die)
{
	Dwarf_Die unit;

	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;) {
		if (!unit.addr)
			continue;
		g_hash_table_add(debug->units_read, GSIZE_TO_POINTER(dwarf_dieoffset(&unit)));
		if (split_unit(&unit, debug->folder) && find_definition(&unit, tag, name, die, 0))
			return true;
	}
	return false;
}

/* Each of a glob's functions may ask for a class that no unit defines. */
bool debug_definition(struct debug *debug, int tag, const char *name, Dwarf_Die *die)
{
	g_autofree char *key = g_strdup_printf("%d %s", tag, name);
	void *found = NULL;

	if (!debug_dwarf(debug))
		return false;
	if (!g_hash_table_lookup_extended(debug->definitions, key, NULL, &found)) {
		if (define_in(debug, debug->dwarf, tag, name, die) ||
		    (debug->shared_file >= 0 &&
		     define_in(debug, dwarf_getalt(debug->dwarf), tag, name, die)))
			found = g_memdup2(die, sizeof(*die));
		g_hash_table_insert(debug->definitions, g_steal_pointer(&key), found);
	}
	if (found)
		*die = *(const Dwarf_Die *)found;
	return found;
}

static void search_units(struct debug *debug, Dwarf *dwarf, const char *name, GArray *matches)
{
	Dwarf_Die unit;

	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;) {
		if (!unit.addr)
			continue;
		g_hash_table_add(debug->units_read, GSIZE_TO_POINTER(dwarf_dieoffset(&unit)));
		if (split_unit(&unit, debug->folder))
			type_search(&unit, name, matches);
	}
}

const GArray *debug_types(struct debug *debug, const char *name)
{
	GArray *matches = g_hash_table_lookup(debug->types, name);

	if (matches || !debug_dwarf(debug))
		return matches;
	matches = type_matches_new();
	search_units(debug, debug->dwarf, name, matches);
	if (debug->shared_file >= 0)
		search_units(debug, dwarf_getalt(debug->dwarf), name, matches);
	g_hash_table_insert(debug->types, g_strdup(name), matches);
	return matches;
}

void debug_trim(struct debug *debug)
{
	g_hash_table_remove_all(debug->definitions);
	g_hash_table_remove_all(debug->types);
	if (g_hash_table_size(debug->units_read) > UNITS_KEPT)
		close_dwarf(debug);
}

static bool convert(const struct debug *debug, bool to_image, uint64_t from, uint64_t *to)
{
	*to = from;
	for (size_t i = 0; debug->shifts && i < debug->shifts->len; i++) {
		const struct shift *shift = &g_array_index(debug->shifts, struct shift, i);
		uint64_t link_address = to_image ? from : from - shift->distance;

		if (link_address >= shift->start && link_address < shift->end) {
			*to = to_image ? from + shift->distance : link_address;
			return true;
		}
	}
	return !debug->shifts;
}

bool debug_to_image(const struct debug *debug, uint64_t link_address, uint64_t *address)
{
	return convert(debug, true, link_address, address);
}

bool debug_to_link(const struct debug *debug, uint64_t address, uint64_t *link_address)
{
	return convert(debug, false, address, link_address);
}

const uint8_t *debug_bytes(const struct debug *debug, uint64_t link_address, size_t size)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(debug->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
		    link_address - header.sh_addr >= header.sh_size)
			continue;

		Elf_Data *data = elf_rawdata(section, NULL);
		uint64_t offset = link_address - header.sh_addr;

		if (data && data->d_buf && offset <= data->d_size && size <= data->d_size - offset)
			return (const uint8_t *)data->d_buf + offset;
	}
	return NULL;
}

#include "resolver/unwind/unwind_read.h"

#include "resolver/symbol/dwarf/debug.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/unwind/bare_code.h"
#include "resolver/unwind/cfi.h"
#include "resolver/unwind/go_frames.h"

/* Go's own .debug_frame knows nothing of its switches between stacks. */
static void add_tables(struct rule_map *map, struct image *image, Elf *elf)
{
	const struct program *program = image_program(image);
	const struct go_table *table = program_go_table(image);

	cfi_add_eh_frame(map, elf);
	rule_map_lay_under(map);
	if (table)
		go_frames_add(map, table);
	rule_map_lay_over(map);
	if (!program->is_go && !cfi_add_debug_frame(map, elf) && image_local_debug(image))
		cfi_add_debug_frame(map, image->debug->elf);
	rule_map_lay_under(map);
}

/* Linkers give some libraries the start of their code as an entry point, and the vdso has one too.
 */
static uint64_t entry_point(const struct program *program, Elf *elf, bool *is_certain)
{
	GElf_Ehdr header;
	GElf_Phdr segment;

	*is_certain = gelf_getehdr(elf, &header) && header.e_type == ET_EXEC;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		*is_certain |= segment.p_type == PT_INTERP;
	return *is_certain || (program->text_size && program->start != program->text_start)
		       ? program->start
		       : 0;
}

GBytes *unwind_read(const struct resolver_options *options, int file, const char *path,
		    const char *root, GError **error)
{
	owned(Elf) elf = elf_begin(file, ELF_C_READ, NULL);
	owned(image) image = program_open(options, file, elf, path, root, error);

	if (!image)
		return NULL;
	if (!image->arch) {
		refuse(error, ENODATA, "%s", image->unusable);
		return NULL;
	}

	owned(rule_map) map = rule_map_new(image_program(image));
	bool is_certain;
	uint64_t entry = entry_point(map->program, elf, &is_certain);

	map->entry_point = is_certain ? entry : 0;
	add_tables(map, image, elf);
	bare_code_add(map, elf, entry);
	return rule_map_pack(map);
}

#include "resolver/unwind/unwind_read.h"

#include "resolver/symbol/elf/sections.h"
#include "resolver/unwind/cfi.h"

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
	cfi_add_eh_frame(map, elf);
	rule_map_lay_under(map);
	cfi_add_debug_frame(map, elf);
	rule_map_lay_under(map);
	return rule_map_pack(map);
}

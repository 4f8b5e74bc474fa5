/*
 * Without its debug package, no file has a kernel's code as it runs, and a module's file has no
 * destination in its calls. /proc/kcore is an ELF core file of the kernel's memory, and has both.
 */
#include "resolver/symbol/kernel/live_code.h"

#include "resolver/common/file.h"
#include "resolver/symbol/kernel/kernel_image.h"

#include <stdlib.h>

#define LONGEST_ADDRESS 64

char *live_code_problem(const struct image *image)
{
	int kcore = image->options->kcore;

	if (image->hides_addresses)
		return g_strdup("kptr_restrict hides the kernel's addresses");
	if (kcore > 0)
		return NULL;
	return g_strdup_printf("/proc/kcore cannot be opened (%s)",
			       kcore == -EPERM ? "that needs CAP_SYS_RAWIO"
					       : g_strerror(kcore ? -kcore : ENOENT));
}

static GArray *read_segments(int kcore)
{
	GArray *segments = g_array_new(FALSE, FALSE, sizeof(Elf64_Phdr));
	Elf64_Ehdr file;

	if (pread(kcore, &file, sizeof(file), 0) != sizeof(file))
		return segments;

	ssize_t size = (ssize_t)(file.e_phnum * sizeof(Elf64_Phdr));
	g_array_set_size(segments, file.e_phnum);
	if (pread(kcore, segments->data, size, (off_t)file.e_phoff) != size)
		g_array_set_size(segments, 0);
	return segments;
}

bool live_code_read(struct image *image, uint64_t address, size_t size, uint8_t *bytes)
{
	struct kernel_image *kernel = (struct kernel_image *)image;
	int kcore = image->options->kcore;

	if (kcore <= 0 || image->hides_addresses)
		return false;
	if (!kernel->memory)
		kernel->memory = read_segments(kcore);
	for (size_t i = 0; i < kernel->memory->len; i++) {
		const Elf64_Phdr *segment = &g_array_index(kernel->memory, Elf64_Phdr, i);
		uint64_t within = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz)
			return pread(kcore, bytes, size, (off_t)(segment->p_offset + within)) ==
			       (ssize_t)size;
	}
	return false;
}

static GArray *read_section_starts(const char *module)
{
	GArray *starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autofree char *path = g_strdup_printf("/sys/module/%s/sections", module);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *file = g_build_filename(path, name, NULL);
		g_autofree char *text = file_read(file, LONGEST_ADDRESS, NULL);
		uint64_t start = text ? strtoull(text, NULL, 16) : 0;

		g_array_append_val(starts, start);
	}
	return starts;
}

uint64_t live_code_end(struct image *image, const struct symbol *function)
{
	struct kernel_image *kernel = (struct kernel_image *)image;
	uint64_t end = function->address + function->size;

	if (!image->is_module || image->hides_addresses)
		return end;
	if (!kernel->section_starts)
		kernel->section_starts = read_section_starts(image->name);
	for (size_t i = 0; i < kernel->section_starts->len; i++) {
		uint64_t start = g_array_index(kernel->section_starts, uint64_t, i);

		if (start > function->address)
			end = MIN(end, start);
	}
	return end;
}

#include "resolver/symbol/program.h"

#include "arch/machines.h"
#include "resolver/common/file.h"
#include "resolver/symbol/debug_search.h"
#include "resolver/symbol/dwarf/debug.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/symbol/elf/symtab.h"
#include "resolver/symbol/go/names.h"
#include "resolver/symbol/go/translate.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>

static bool convert(struct segments segments, uint64_t from, bool to_offset, unsigned flags,
		    uint64_t *to)
{
	for (size_t i = 0; i < segments.count; i++) {
		const GElf_Phdr *segment = &segments.headers[i];
		uint64_t within = from - (to_offset ? segment->p_vaddr : segment->p_offset);

		if ((segment->p_flags & flags) == flags && within < segment->p_filesz) {
			*to = within + (to_offset ? segment->p_offset : segment->p_vaddr);
			return true;
		}
	}
	return false;
}

bool segments_address(struct segments segments, uint64_t offset, unsigned flags, uint64_t *address)
{
	return convert(segments, offset, false, flags, address);
}

bool segments_file_offset(struct segments segments, uint64_t address, unsigned flags,
			  uint64_t *offset)
{
	return convert(segments, address, true, flags, offset);
}

bool program_file_offset(const struct program *program, uint64_t address, unsigned flags,
			 uint64_t *offset)
{
	return segments_file_offset(program_segments(program), address, flags, offset);
}

static void search(struct image *image, struct debug_search *search)
{
	const struct program *program = image_program(image);
	g_autofree char *home = g_path_get_dirname(image->name);
	const char *link = program->debug_link;

	search_within(search, program->file);
	search_by_build_id(search);
	if (!link)
		return;
	search->crc = &program->debug_link_crc;
	search_try(search, "%s%s/%s", image->root, home, link);
	search_try(search, "%s%s/.debug/%s", image->root, home, link);
	for (char **folder = search->folders; *folder; folder++) {
		search_try(search, "%s%s/%s", *folder, home, link);
		search_try(search, "%s/%s", *folder, link);
	}
}

static bool adopt(struct image *image, struct debug *debug, GError **error G_GNUC_UNUSED)
{
	debug->program = image_program(image)->file;
	return true;
}

static void refuse_go_table(struct image *image, const GError *error)
{
	g_free(image->table_problem);
	image->table_problem = g_strdup_printf(
		"Go's function table (.gopclntab) in %s %s; build it without -s and -w, and do "
		"not strip it",
		image->name, error->message);
}

/* With cgo, a file that was linked with -w can still have the DWARF of its C code. */
static bool describes_go(const struct image *image)
{
	const struct symbols *symbols = image->symbols;
	const struct index *index = image->debug ? image->debug->index : NULL;

	for (uint32_t i = 0; index && i < index->range_count; i++)
		if (index->ranges[i].start >= symbols->go_start &&
		    index->ranges[i].start < symbols->go_end)
			return true;
	return false;
}

static void supplement(struct image *image)
{
	const struct program *program = image_program(image);
	struct debug *found = image->debug;
	g_autoptr(GError) error = NULL;

	if (!program->is_go || (found && (found->is_damaged || found->problem)))
		return;
	if (describes_go(image)) {
		g_clear_pointer(&image->table_problem, g_free);
		return;
	}

	owned(Elf) elf = elf_begin(program->file, ELF_C_READ, NULL);
	owned(Elf) base = elf_begin(found ? found->file : program->file, ELF_C_READ, NULL);
	owned(go_table) table = go_table_read(program->file, elf, &error);
	GBytes *made = table ? go_table_translate(table, base, elf, &error) : NULL;

	if (!made) {
		refuse_go_table(image, error);
		return;
	}
	if (!found) {
		image->debug = debug_new(image->name, fcntl(program->file, F_DUPFD_CLOEXEC, 0),
					 g_steal_pointer(&elf));
		image->debug->is_placeholder = true;
		image->debug->program = program->file;
	}
	debug_replace(image->debug, made);
}

static char *debug_remedy(const struct image *image)
{
	if (strstr(image->name, "/libc.so") || strstr(image->name, "/libm.so"))
		return g_strdup("install libc6-dbg (Debian, Ubuntu) or glibc-debuginfo");
	return g_strdup("build it with -g, install its package's -dbgsym or -debuginfo package, or "
			"mount with -o debugdir=DIR or with DEBUGINFOD_URLS set");
}

static bool read_code(struct image *image, uint64_t address, size_t size, uint8_t *bytes)
{
	const struct program *program = image_program(image);
	uint64_t offset;

	return program_file_offset(program, address, PF_X, &offset) &&
	       pread(program->file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static enum obstacle obstacle(struct image *image G_GNUC_UNUSED,
			      const struct symbol *holder G_GNUC_UNUSED,
			      uint64_t address G_GNUC_UNUSED)
{
	return OBSTACLE_NONE;
}

static bool locate(struct image *image, const struct symbol *holder G_GNUC_UNUSED, uint64_t address,
		   bool is_entry G_GNUC_UNUSED, struct site *site)
{
	return program_file_offset(image_program(image), address, PF_X, &site->file_offset);
}

static void clear(struct image *image)
{
	struct program *program = (struct program *)image;

	owned_close(&program->file);
	g_array_unref(program->segments);
	g_array_unref(program->markers);
	g_clear_pointer(&program->references, g_array_unref);
	g_clear_pointer(&program->tls, tls_layout_free);
	g_clear_pointer(&program->go_table, go_table_free);
	g_free(program->debug_link);
}

static const struct image_ops program_ops = {
	.search = search,
	.adopt = adopt,
	.supplement = supplement,
	.debug_remedy = debug_remedy,
	.read_code = read_code,
	.obstacle = obstacle,
	.locate = locate,
	.clear = clear,
};

static void read_layout(struct program *program, Elf *elf, const GElf_Ehdr *header)
{
	struct image *image = &program->image;
	GElf_Phdr segment;
	GElf_Shdr text;

	for (int i = 0; i < header->e_phnum && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			g_array_append_val(program->segments, segment);
	if (gelf_getshdr(elf_section_named(elf, ".text"), &text)) {
		program->text_start = text.sh_addr;
		program->text_size = text.sh_size;
	}
	if (gelf_getshdr(elf_section_named(elf, ".iplt"), &text)) {
		program->iplt_start = text.sh_addr;
		program->iplt_size = text.sh_size;
	}
	program->start = header->e_entry;
	program->is_go = go_table_is_expected(elf);
	program->debug_link = g_strdup(dwelf_elf_gnu_debuglink(elf, &program->debug_link_crc));
	image->build_id = elf_build_id(elf);
	if (header->e_ident[EI_DATA] == ELFDATA2LSB)
		image->arch = arch_for_elf(header->e_machine, header->e_ident[EI_CLASS]);
	if (!image->arch || image->arch->kernel != arch_running())
		image->unusable = g_strdup_printf(
			"%s is built for %s, and this machine is %s; probe it where it runs",
			image->name,
			image->arch ? image->arch->name
				    : dwelf_elf_e_machine_string(header->e_machine) ?: "another kind",
			arch_running()->name);
}

static void read_go_symbols(struct image *image, Elf *elf)
{
	g_autoptr(GError) error = NULL;
	owned(go_table) table = go_table_read(image_program(image)->file, elf, &error);

	if (!table) {
		refuse_go_table(image, error);
		return;
	}
	image->symbol_source = image->symbols->functions->len ? "Go's function table, ELF symbols"
							      : "Go's function table";
	symbols_add_go(image->symbols, table);
}

static void read_symbols(struct image *image, Elf *elf)
{
	bool has_all = true;

	if (symbols_add_elf(image->symbols, elf)) {
		image->symbol_source = "ELF symbol table";
	} else {
		image_search(image);
		has_all = image->debug && symbols_add_elf(image->symbols, image->debug->elf);
		if (has_all)
			image->symbol_source = "ELF symbol table of the debug file";
		else if (symbols_add_minidebuginfo(image->symbols, elf))
			image->symbol_source = "ELF dynamic symbol table, MiniDebugInfo";
		else
			image->symbol_source = "ELF dynamic symbol table (the file is stripped)";
		image->symbols->has_gaps = !has_all;
	}
	if (image_program(image)->is_go &&
	    (!has_all || image->symbols->go_start >= image->symbols->go_end))
		read_go_symbols(image, elf);
	((struct program *)image)->is_stripped = !has_all && !image_program(image)->is_go;
	symbols_finish(image->symbols);
}

struct image *program_open(const struct resolver_options *options, int file, Elf *elf,
			   const char *path, const char *root, GError **error)
{
	owned(image) image = image_new(sizeof(struct program), &program_ops, options, path);
	struct program *program = (struct program *)image;

	program->file = fcntl(file, F_DUPFD_CLOEXEC, 0);
	program->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
	program->markers = g_array_new(FALSE, FALSE, sizeof(struct marker));
	if (root) {
		g_free(image->root);
		image->root = g_strdup(root);
	}

	GElf_Ehdr header;
	if (!gelf_getehdr(elf, &header) || (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
		refuse(error, ENOENT, "%s is not a readable ELF program or library; check the file",
		       path);
		return NULL;
	}
	read_layout(program, elf, &header);
	return g_steal_pointer(&image);
}

struct image *program_read(const struct resolver_options *options, int file, const char *path,
			   const char *root, GError **error)
{
	owned(Elf) elf = elf_begin(file, ELF_C_READ, NULL);
	struct image *image = program_open(options, file, elf, path, root, error);

	if (!image)
		return NULL;
	read_symbols(image, elf);
	markers_read(elf, image_program(image)->markers, image->symbols->strings);
	return image;
}

const struct tls_layout *program_tls(struct image *image)
{
	struct program *program = (struct program *)image;

	if (!program->tls)
		program->tls = tls_layout_read(program->file, image->symbols, image->arch->tls);
	return program->tls;
}

struct go_table *program_go_table(struct image *image)
{
	struct program *program = (struct program *)image;

	if (program->is_go && !program->go_table) {
		owned(Elf) elf = elf_begin(program->file, ELF_C_READ, NULL);

		program->go_table = go_table_read(program->file, elf, NULL);
	}
	return program->go_table;
}

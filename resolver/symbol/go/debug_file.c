/*
 * The sections of the base keep their numbers, by which its symbol table refers to them, and the
 * parts follow. As in any debug file, those of the program's memory have no contents.
 */
#include "resolver/symbol/go/debug_file.h"

#include "resolver/symbol/elf/sections.h"

#include <gelf.h>

#define MOST_SECTIONS 1024
#define ALIGNMENT 8

static const char *const part_names[DWARF_PARTS] = {
	[PART_INFO] = ".debug_info", [PART_ABBREV] = ".debug_abbrev",
	[PART_LINE] = ".debug_line", [PART_RANGES] = ".debug_ranges",
	[PART_STR] = ".debug_str",
};

struct elf_writer {
	GString *contents, *headers, *names;
	unsigned word_size, count;
};

void put_number(GString *out, uint64_t number, unsigned size)
{
	number = GUINT64_TO_LE(number);
	g_string_append_len(out, (const char *)&number, size);
}

void set_number(GString *out, size_t at, uint64_t number, unsigned size)
{
	number = GUINT64_TO_LE(number);
	memcpy(out->str + at, &number, size);
}

static Elf_Data *plain_contents(Elf *elf, const char *name)
{
	g_autofree char *old_name = g_strconcat(".z", name + 1, NULL);
	Elf_Scn *section = elf_section_named(elf, name);

	/* These fail for a section that is not compressed, and leave it as it is. */
	if (section)
		elf_compress(section, 0, 0);
	else if ((section = elf_section_named(elf, old_name)))
		elf_compress_gnu(section, 0, 0);
	return elf_getdata(section, NULL);
}

struct debug_file *debug_file_new(Elf *base, Elf *program)
{
	struct debug_file *file = g_new(struct debug_file, 1);

	*file = (struct debug_file){.base = base, .program = program};
	for (int i = 0; i < DWARF_PARTS; i++) {
		const Elf_Data *data = plain_contents(base, part_names[i]);

		file->parts[i] = data && data->d_buf
					 ? g_string_new_len(data->d_buf, (gssize)data->d_size)
					 : g_string_new(NULL);
	}
	return file;
}

void debug_file_free(struct debug_file *file)
{
	for (int i = 0; i < DWARF_PARTS; i++)
		g_string_free(file->parts[i], TRUE);
	g_free(file);
}

static void align(GString *out)
{
	put_number(out, 0, -out->len % ALIGNMENT);
}

static void add_section(struct elf_writer *writer, const char *name, GElf_Shdr header,
			const void *contents)
{
	GString *out = writer->headers;

	align(writer->contents);
	put_number(out, writer->names->len, 4);
	put_number(out, header.sh_type && !contents ? SHT_NOBITS : header.sh_type, 4);
	put_number(out, header.sh_flags, writer->word_size);
	put_number(out, header.sh_addr, writer->word_size);
	put_number(out, writer->contents->len, writer->word_size);
	put_number(out, header.sh_size, writer->word_size);
	put_number(out, header.sh_link, 4);
	put_number(out, header.sh_info, 4);
	put_number(out, header.sh_addralign, writer->word_size);
	put_number(out, header.sh_entsize, writer->word_size);
	g_string_append_len(writer->names, name, (gssize)strlen(name) + 1);
	if (contents)
		g_string_append_len(writer->contents, contents, (gssize)header.sh_size);
	writer->count++;
}

/* Sections can overlap, so only the first of a name is copied, and only those that libdw reads. */
static const Elf_Data *contents_of(const struct debug_file *file, Elf_Scn *section,
				   const char *name)
{
	static const char *const wanted[] = {"addr",  "aranges",  "frame",    "line_str",
					     "loc",   "loclists", "rnglists", "str_offsets",
					     "types", NULL};
	const char *kind = strstr(name, "debug_");

	if (elf_section_named(file->base, name) != section)
		return NULL;
	if (strcmp(name, ".symtab") == 0 || strcmp(name, ".strtab") == 0 ||
	    strcmp(name, ".gnu_debugaltlink") == 0 ||
	    (kind && kind <= name + 2 && g_strv_contains(wanted, kind + strlen("debug_"))))
		return elf_rawdata(section, NULL);
	return NULL;
}

static void copy_sections(struct elf_writer *writer, const struct debug_file *file)
{
	size_t names = SHN_UNDEF;
	GElf_Shdr header;

	elf_getshdrstrndx(file->base, &names);
	for (Elf_Scn *section = NULL; writer->count < MOST_SECTIONS &&
				      (section = elf_nextscn(file->base, section)) &&
				      gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(file->base, names, header.sh_name) ?: "";
		const Elf_Data *data = contents_of(file, section, name);

		if (data)
			header.sh_size = data->d_size;
		add_section(writer, data ? name : "", header, data ? data->d_buf : NULL);
	}

	Elf_Scn *frames = elf_section_named(file->program, ".eh_frame");
	const Elf_Data *data = elf_rawdata(frames, NULL);
	if (data && gelf_getshdr(frames, &header) && data->d_size == header.sh_size)
		add_section(writer, ".eh_frame", header, data->d_buf);
}

static void write_header(const struct elf_writer *writer, const GElf_Ehdr *header)
{
	g_autoptr(GString) out = g_string_new_len((const char *)header->e_ident, EI_NIDENT);
	bool is_wide = writer->word_size == 8;

	put_number(out, header->e_type, 2);
	put_number(out, header->e_machine, 2);
	put_number(out, EV_CURRENT, 4);
	put_number(out, header->e_entry, writer->word_size);
	put_number(out, 0, writer->word_size); /* no segments */
	put_number(out, writer->contents->len, writer->word_size);
	put_number(out, header->e_flags, 4);
	put_number(out, is_wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr), 2);
	put_number(out, 0, 4);
	put_number(out, is_wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), 2);
	put_number(out, writer->count, 2);
	put_number(out, writer->count - 1, 2);
	memcpy(writer->contents->str, out->str, out->len);
}

GBytes *debug_file_bytes(const struct debug_file *file)
{
	g_autoptr(GString) headers = g_string_new(NULL);
	g_autoptr(GString) names = g_string_new(NULL);
	GString *contents = g_string_new(NULL);
	struct elf_writer writer = {contents, headers, names,
				    gelf_getclass(file->program) == ELFCLASS32 ? 4 : 8, 0};
	GElf_Ehdr header = {0};

	gelf_getehdr(file->program, &header);
	memset(g_string_set_size(contents, sizeof(header))->str, 0, sizeof(header));
	add_section(&writer, "", (GElf_Shdr){0}, NULL);
	copy_sections(&writer, file);
	for (int i = 0; i < DWARF_PARTS; i++)
		add_section(&writer, part_names[i],
			    (GElf_Shdr){.sh_type = SHT_PROGBITS, .sh_size = file->parts[i]->len},
			    file->parts[i]->str);
	/* Its own name is the empty one that this appends. */
	g_autofree char *all_names = g_memdup2(names->str, names->len + 1);
	add_section(&writer, "", (GElf_Shdr){.sh_type = SHT_STRTAB, .sh_size = names->len + 1},
		    all_names);
	align(contents);
	write_header(&writer, &header);
	g_string_append_len(contents, headers->str, (gssize)headers->len);
	return g_string_free_to_bytes(contents);
}

#include "resolver/symbol/elf/sdt_notes.h"

#include "arch/common/code.h"
#include "resolver/symbol/elf/demangle.h"
#include "resolver/symbol/elf/sections.h"

#include <gelf.h>
#include <string.h>

#define NT_STAPSDT 3
#define OWNER "stapsdt"

static const char *take_string(const char **text, const char *end)
{
	const char *start = *text;
	const char *nul = memchr(start, '\0', end - start);

	*text = nul ? nul + 1 : end;
	return nul ? start : NULL;
}

static bool parse_note(const uint8_t *note, size_t size, size_t word, uint64_t base,
		       GStringChunk *strings, struct marker *marker)
{
	if (size < 3 * word)
		return false;

	const char *text = (const char *)note + 3 * word;
	const char *end = (const char *)note + size;
	const char *provider = take_string(&text, end);
	const char *name = take_string(&text, end);
	const char *operands = take_string(&text, end);

	if (!operands)
		return false;

	/* A tool that moves sections leaves the notes alone; the base shows how far. */
	uint64_t moved = base ? base - code_number(note + word, word) : 0;
	uint64_t semaphore = code_number(note + 2 * word, word);
	g_autofree char *whole = g_strdup_printf("sdt:%s:%s", provider, name);

	*marker = (struct marker){
		.name = g_string_chunk_insert_const(strings,
						    listed_name(whole, strlen(whole), strings)),
		.operands = g_string_chunk_insert(strings, operands),
		.address = code_number(note, word) + moved,
		.semaphore = semaphore ? semaphore + moved : 0,
	};
	return marker->address > 1; /* otherwise the linker dropped its function */
}

void markers_read(Elf *elf, GArray *markers, GStringChunk *strings)
{
	Elf_Data *data = elf_getdata(elf_section_named(elf, ".note.stapsdt"), NULL);
	size_t word = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8;
	GElf_Shdr base = {0};
	GElf_Nhdr header;
	size_t owner;
	size_t note;

	gelf_getshdr(elf_section_named(elf, ".stapsdt.base"), &base);
	for (size_t at = 0; data && (at = gelf_getnote(data, at, &header, &owner, &note));) {
		const uint8_t *bytes = data->d_buf;
		struct marker marker;

		if (header.n_type == NT_STAPSDT && header.n_namesz == sizeof(OWNER) &&
		    memcmp(bytes + owner, OWNER, sizeof(OWNER)) == 0 &&
		    parse_note(bytes + note, header.n_descsz, word, base.sh_addr, strings, &marker))
			g_array_append_val(markers, marker);
	}
}

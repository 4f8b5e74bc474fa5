#include "resolver/unwind/cfi.h"

#include "resolver/common/sort.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/unwind/cfi_program.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define FORMAT_BITS 0x0f
#define LONGEST_HEADER 20

struct cfi_section {
	struct rule_map *map;
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address;
	bool is_eh_frame;
	uint64_t most_functions;
	GHashTable *commons; /* struct cfi_common, or NULL for one of no use, by offset */
};

struct cfi_function {
	uint64_t start, end;
	const struct cfi_common *common;
	struct cfi_bytes program;
};

static uint64_t take_encoded(struct cfi_bytes *bytes, uint8_t encoding, unsigned word_size)
{
	unsigned size = 1U << ((encoding & 7) ?: 1) >> 1;

	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_absptr:
		return cfi_number(bytes, word_size);
	case DW_EH_PE_uleb128:
		return cfi_unsigned(bytes);
	case DW_EH_PE_sleb128:
		return cfi_signed(bytes);
	case DW_EH_PE_udata2 ... DW_EH_PE_udata8:
		return cfi_number(bytes, size);
	case DW_EH_PE_sdata2 ... DW_EH_PE_sdata8:
		return cfi_signed_number(bytes, size);
	default:
		bytes->is_cut = true;
		return 0;
	}
}

static uint64_t take_address(const struct cfi_section *section, struct cfi_bytes *bytes,
			     uint8_t encoding)
{
	unsigned word_size = section->map->arch->word_size;
	uint64_t here = section->address + (bytes->at - (const uint8_t *)section->data->d_buf);
	uint64_t address = take_encoded(bytes, encoding, word_size);

	if ((encoding & ~FORMAT_BITS) == DW_EH_PE_pcrel)
		address += here;
	else if (encoding & ~FORMAT_BITS)
		bytes->is_cut = true;
	return word_size == sizeof(address) ? address : (uint32_t)address;
}

static bool read_augmentation(const Dwarf_CIE *entry, unsigned word_size, struct cfi_common *common)
{
	const char *letter = entry->augmentation;
	struct cfi_bytes bytes = {0};

	common->has_augmentation = *letter == 'z';
	if (common->has_augmentation && entry->augmentation_data)
		bytes = (struct cfi_bytes){entry->augmentation_data,
					   entry->augmentation_data + entry->augmentation_data_size,
					   false};
	for (letter += common->has_augmentation; *letter && !bytes.is_cut; letter++) {
		if (*letter == 'R')
			common->address_encoding = cfi_number(&bytes, 1);
		else if (*letter == 'P')
			take_encoded(&bytes, cfi_number(&bytes, 1), word_size);
		else if (*letter == 'L')
			cfi_number(&bytes, 1);
		else if (*letter == 'S')
			common->is_signal = true;
		else if (*letter != 'B' && *letter != 'G') /* arm64's second key, and memory tags */
			return false;
	}
	return !bytes.is_cut;
}

static struct cfi_common *read_common(const struct cfi_section *section, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (offset >= section->data->d_size ||
	    dwarf_next_cfi(section->ident, section->data, section->is_eh_frame, offset, &next,
			   &entry) != 0 ||
	    !dwarf_cfi_cie_p(&entry) || !rule_map_spend(section->map, next - offset))
		return NULL;

	struct cfi_common common = {
		.code_alignment = entry.cie.code_alignment_factor,
		.data_alignment = entry.cie.data_alignment_factor,
		.return_column = entry.cie.return_address_register,
	};
	struct cfi_bytes program = {entry.cie.initial_instructions,
				    entry.cie.initial_instructions_end, false};

	if (program.at > program.end ||
	    !read_augmentation(&entry.cie, section->map->arch->word_size, &common) ||
	    !cfi_run_initial(section->map, &common, program))
		return NULL;
	return g_memdup2(&common, sizeof(common));
}

static const struct cfi_common *common_at(const struct cfi_section *section, Dwarf_Off offset)
{
	void *common;

	if (!g_hash_table_lookup_extended(section->commons, GSIZE_TO_POINTER(offset), NULL,
					  &common)) {
		common = read_common(section, offset);
		g_hash_table_insert(section->commons, GSIZE_TO_POINTER(offset), common);
	}
	return common;
}

/* Linkers leave the entries of discarded functions in .debug_frame, at address 0. */
static void note_function(const struct cfi_section *section, const Dwarf_FDE *entry,
			  GArray *functions)
{
	const struct cfi_common *common = common_at(section, entry->CIE_pointer);
	struct cfi_bytes bytes = {entry->start, entry->end, false};

	if (!common || bytes.at > bytes.end)
		return;

	uint64_t start = take_address(section, &bytes, common->address_encoding);
	uint64_t size =
		take_encoded(&bytes, common->address_encoding, section->map->arch->word_size);

	if (common->has_augmentation)
		cfi_take(&bytes, cfi_unsigned(&bytes));
	if (start && !bytes.is_cut && rule_map_is_code(section->map, start, size))
		g_array_append_vals(functions,
				    &(struct cfi_function){start, start + size, common, bytes}, 1);
}

static void add_section(struct cfi_section *section)
{
	g_autoptr(GHashTable) commons = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(struct cfi_function));
	uint64_t left = section->most_functions;

	if (!section->data || !section->data->d_buf || !section->ident)
		return;
	section->commons = commons;
	for (Dwarf_Off offset = 0, next = 0; left && offset < section->data->d_size;
	     offset = next) {
		Dwarf_CFI_Entry entry;
		int result = dwarf_next_cfi(section->ident, section->data, section->is_eh_frame,
					    offset, &next, &entry);

		if (result > 0 || next <= offset)
			break;
		if (result == 0 && !dwarf_cfi_cie_p(&entry)) {
			note_function(section, &entry.fde, functions);
			left--;
		}
	}
	sort_by_address(functions);
	for (size_t i = 0; i < functions->len; i++) {
		const struct cfi_function *function =
			&g_array_index(functions, struct cfi_function, i);

		if (function->start == section->map->entry_point)
			rule_map_add(section->map, function->start, function->end,
				     &(struct unwind_rule){.kind = UNWIND_OUTERMOST});
		else
			cfi_run(section->map, function->common, function->program, function->start,
				function->end);
	}
}

/* From the address to the end of its segment, or `most` bytes. */
static void load(struct cfi_section *section, Elf *elf, uint64_t address, uint64_t most)
{
	struct segments segments = program_segments(section->map->program);

	section->data = NULL;
	section->address = address;
	for (size_t i = 0; i < segments.count && !section->data; i++) {
		const GElf_Phdr *segment = &segments.headers[i];
		uint64_t within = address - segment->p_vaddr;

		if (within < segment->p_filesz)
			section->data = elf_getdata_rawchunk(
				elf, (int64_t)(segment->p_offset + within),
				MIN(segment->p_filesz - within, most), ELF_T_BYTE);
	}
}

/* It gives the section's address and how many functions it has, but not its size. */
static void follow_header(struct cfi_section *section, Elf *elf, uint64_t address)
{
	load(section, elf, address, LONGEST_HEADER);
	if (!section->data || !section->data->d_buf)
		return;

	const uint8_t *start = section->data->d_buf;
	struct cfi_bytes bytes = {start, start + section->data->d_size, false};
	uint8_t version = cfi_number(&bytes, 1);
	uint8_t address_encoding = cfi_number(&bytes, 1);
	uint8_t count_encoding = cfi_number(&bytes, 1);

	cfi_take(&bytes, 1);
	address = take_address(section, &bytes, address_encoding);
	if (count_encoding != DW_EH_PE_omit)
		section->most_functions =
			take_encoded(&bytes, count_encoding, section->map->arch->word_size);
	section->data = NULL;
	if (version == 1 && !bytes.is_cut)
		load(section, elf, address, UINT64_MAX);
}

static struct cfi_section section_in(struct rule_map *map, Elf *elf)
{
	return (struct cfi_section){.map = map,
				    .ident = (const unsigned char *)elf_getident(elf, NULL),
				    .most_functions = UINT64_MAX};
}

void cfi_add_eh_frame(struct rule_map *map, Elf *elf)
{
	struct cfi_section section = section_in(map, elf);
	GElf_Shdr header;
	GElf_Phdr segment;

	section.is_eh_frame = true;
	if (gelf_getshdr(elf_section_named(elf, ".eh_frame"), &header))
		load(&section, elf, header.sh_addr, header.sh_size);
	for (int i = 0; !section.data && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_GNU_EH_FRAME) {
			follow_header(&section, elf, segment.p_vaddr);
			break;
		}
	}
	add_section(&section);
}

bool cfi_add_debug_frame(struct rule_map *map, Elf *elf)
{
	struct cfi_section section = section_in(map, elf);
	Elf_Scn *plain = elf_section_named(elf, ".debug_frame");
	Elf_Scn *packed = plain ? NULL : elf_section_named(elf, ".zdebug_frame");
	GElf_Shdr header;

	if (!gelf_getshdr(plain ?: packed, &header) ||
	    (header.sh_flags & SHF_COMPRESSED && elf_compress(plain, 0, 0) < 0) ||
	    (packed && elf_compress_gnu(packed, 0, 0) < 0))
		return false;
	section.data = elf_getdata(plain ?: packed, NULL);
	add_section(&section);
	return true;
}

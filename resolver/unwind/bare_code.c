/*
 * A function is known to begin where a symbol or a call says so, or where a prologue follows the
 * end of other code.
 */
#include "resolver/unwind/bare_code.h"

#include "resolver/common/file.h"
#include "resolver/common/sort.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/unwind/frame_flow.h"
#include "resolver/unwind/known_code.h"

#include <string.h>

/* In more code than that, the padding between functions is not even read. */
#define LARGE_CODE (8 << 20)
#define LONGEST_PADDING 64
#define MOST_BARE_CODE (16 << 20)
#define MOST_PIECES 256

/* A loader's entry can jump on to another function, if the two are all that lacks a table. */
#define LARGEST_START_UP 512

struct code_piece {
	struct machine_code code;
	bool has_only_stubs;
};

struct function_start {
	uint64_t address;
	uint64_t size;	 /* or 0 */
	bool is_certain; /* or else it only follows the end of other code */
	bool is_fragment;
};

struct bare_reader {
	struct rule_map *map;
	uint64_t entry_point;
	GArray *gaps;	/* struct machine_code */
	GArray *starts; /* struct function_start */
	size_t room;
};

static void add_piece(GArray *pieces, GBytes *file, uint64_t address, uint64_t offset,
		      uint64_t size, bool has_only_stubs)
{
	size_t file_size;
	const uint8_t *bytes = g_bytes_get_data(file, &file_size);

	if (offset < file_size && size <= file_size - offset && size <= UINT64_MAX - address &&
	    pieces->len < MOST_PIECES)
		g_array_append_vals(
			pieces,
			&(struct code_piece){{bytes + offset, size, address}, has_only_stubs}, 1);
}

/* A segment of code can hold constants too, so sections are better. */
static GArray *find_pieces(const struct rule_map *map, Elf *elf, GBytes *file)
{
	GArray *pieces = g_array_new(FALSE, FALSE, sizeof(struct code_piece));
	struct segments segments = program_segments(map->program);
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
		    !(header.sh_flags & SHF_EXECINSTR))
			continue;

		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
		add_piece(pieces, file, header.sh_addr, header.sh_offset, header.sh_size,
			  g_str_has_prefix(name, ".plt") || g_str_equal(name, ".iplt"));
	}
	for (size_t i = pieces->len ? segments.count : 0; i < segments.count; i++) {
		const GElf_Phdr *segment = &segments.headers[i];

		if (segment->p_flags & PF_X)
			add_piece(pieces, file, segment->p_vaddr, segment->p_offset,
				  segment->p_filesz, false);
	}
	return pieces;
}

static void add_start(struct bare_reader *reader, struct function_start start)
{
	if (!rule_map_at(reader->map, start.address))
		g_array_append_val(reader->starts, start);
}

static void add_symbols(struct bare_reader *reader, Elf *elf, const char *table)
{
	Elf_Scn *section = elf_section_named(elf, table);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym symbol;

	for (int i = 1; gelf_getshdr(section, &header) && gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
		    rule_map_at(reader->map, symbol.st_value))
			continue;

		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name) ?: "";
		bool is_fragment =
			rule_map_spend(reader->map, strlen(name) / 16) && strstr(name, ".cold");

		add_start(reader, (struct function_start){symbol.st_value, symbol.st_size, true,
							  is_fragment});
		if (!reader->map->budget)
			return;
	}
}

static bool is_stub(const struct arch_code *machine, struct machine_code code)
{
	uint64_t offset;

	/* In i386's code, a call through the GOT looks the same. */
	return (machine->stub_slot && machine->stub_slot(code)) ||
	       (machine->stub_offset && machine->alignment > 1 &&
		machine->stub_offset(code, &offset)) ||
	       (machine->veneer_target && machine->veneer_target(code));
}

/* x86's PLT begins with code that its entries jump to, after they have pushed a word. */
static void sweep(struct bare_reader *reader, const struct code_piece *piece,
		  struct machine_code gap)
{
	const struct arch *arch = reader->map->arch;
	bool follows_end = true;
	bool follows_call = false;
	struct instruction instruction;

	for (; gap.size; gap = code_after(gap, instruction.size)) {
		bool is_first = gap.address == piece->code.address;

		if (!arch->code->decode(gap, &instruction))
			instruction =
				(struct instruction){.size = MIN(arch->code->alignment, gap.size),
						     .transfer = TRANSFER_TRAP,
						     .is_padding = true};
		if (instruction.is_padding) {
			follows_end |= instruction_ends_block(&instruction);
			continue;
		}

		bool is_certain =
			(follows_end && piece->has_only_stubs &&
			 (!is_first || arch->link_register != NO_REGISTER)) ||
			(follows_end && is_stub(arch->code, gap)) ||
			((follows_end || follows_call) && frame_flow_has_prologue(arch, gap)) ||
			(arch->code->local_entry_in && arch->code->local_entry_in(gap));
		if (is_certain || follows_end)
			add_start(reader, (struct function_start){.address = gap.address,
								  .is_certain = is_certain});
		follows_end = instruction_ends_block(&instruction);
		follows_call = instruction.transfer == TRANSFER_CALL;
		if (follows_call && instruction.target &&
		    instruction.target != gap.address + instruction.size)
			add_start(reader, (struct function_start){.address = instruction.target,
								  .is_certain = true});
	}
}

static void find_gaps(struct bare_reader *reader, const struct code_piece *piece)
{
	uint64_t end = piece->code.address + piece->code.size;

	for (uint64_t start = piece->code.address, limit;
	     rule_map_next_gap(reader->map, &start, end, &limit) && rule_map_spend(reader->map, 1);
	     start = limit) {
		struct machine_code gap = code_after(piece->code, start - piece->code.address);

		gap.size = MIN(limit - start, reader->room);
		if (piece->code.size > LARGE_CODE && gap.size < LONGEST_PADDING)
			continue;
		reader->room -= gap.size;
		g_array_append_val(reader->gaps, gap);
		sweep(reader, piece, gap);
	}
}

/* One for each address, which says the most that any did. */
static void settle_starts(struct bare_reader *reader)
{
	struct function_start *starts;
	size_t kept = 0;

	sort_by_address(reader->starts);
	starts = (struct function_start *)reader->starts->data;
	for (size_t i = 0; i < reader->starts->len; i++) {
		struct function_start *last = kept ? &starts[kept - 1] : NULL;

		if (last && last->address == starts[i].address) {
			last->size = MAX(last->size, starts[i].size);
			last->is_certain |= starts[i].is_certain;
			last->is_fragment |= starts[i].is_fragment;
		} else {
			starts[kept++] = starts[i];
		}
	}
	g_array_set_size(reader->starts, kept);
}

static const struct function_start *start_at(const struct bare_reader *reader, size_t index)
{
	static const struct function_start none = {.address = UINT64_MAX, .is_certain = true};

	return index < reader->starts->len
		       ? &g_array_index(reader->starts, struct function_start, index)
		       : &none;
}

static size_t first_start_from(const struct bare_reader *reader, uint64_t address)
{
	size_t low = 0;

	for (size_t high = reader->starts->len; low < high;) {
		size_t middle = (low + high) / 2;

		if (start_at(reader, middle)->address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Without a size, a function ends where the next one is certain to begin. */
static uint64_t size_of(const struct bare_reader *reader, size_t index, struct machine_code code)
{
	const struct arch_code *machine = reader->map->arch->code;
	uint64_t local_entry =
		code.address + (machine->local_entry_in ? machine->local_entry_in(code) : 0);

	if (start_at(reader, index)->size)
		return MIN(start_at(reader, index)->size, code.size);
	while (start_at(reader, ++index)->address - code.address < code.size &&
	       rule_map_spend(reader->map, 1))
		if (start_at(reader, index)->is_certain &&
		    start_at(reader, index)->address != local_entry)
			return start_at(reader, index)->address - code.address;
	return code.size;
}

static void add_functions(struct bare_reader *reader, struct machine_code gap)
{
	uint64_t done = 0;
	uint64_t end = 0; /* uncertain starts share that of the one before */

	for (size_t i = first_start_from(reader, gap.address);
	     start_at(reader, i)->address - gap.address < gap.size && reader->map->budget; i++) {
		const struct function_start *start = start_at(reader, i);
		struct machine_code code = code_after(gap, start->address - gap.address);
		enum flow_start kind = start->address == reader->entry_point ? FLOW_OUTERMOST
				       : start->size			     ? FLOW_WHOLE
				       : start->is_certain		     ? FLOW_FUNCTION
									     : FLOW_LEAF;

		if (start->address < done)
			continue;
		if (kind != FLOW_LEAF || start->address >= end)
			end = start->address + size_of(reader, i, code);
		if (kind != FLOW_OUTERMOST || gap.size > LARGEST_START_UP)
			code.size = end - start->address;
		done = start->is_fragment ? end : frame_flow_add(reader->map, code, kind);
	}
}

void bare_code_add(struct rule_map *map, Elf *elf, uint64_t entry_point)
{
	file_survive_truncation();

	g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(map->program->file, FALSE, NULL);
	g_autoptr(GBytes) file = mapping ? g_mapped_file_get_bytes(mapping) : g_bytes_new(NULL, 0);
	g_autoptr(GArray) pieces = find_pieces(map, elf, file);
	g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(struct machine_code));
	g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(struct function_start));
	struct bare_reader reader = {map, entry_point, gaps, starts, MOST_BARE_CODE};

	for (size_t i = 0; i < pieces->len; i++)
		known_code_add(map, g_array_index(pieces, struct code_piece, i).code);
	rule_map_lay_over(map);

	for (size_t i = 0; i < pieces->len; i++)
		find_gaps(&reader, &g_array_index(pieces, struct code_piece, i));
	add_symbols(&reader, elf, elf_section_named(elf, ".symtab") ? ".symtab" : ".dynsym");
	if (entry_point)
		add_start(&reader,
			  (struct function_start){.address = entry_point, .is_certain = true});
	settle_starts(&reader);
	for (size_t i = 0; i < gaps->len; i++)
		add_functions(&reader, g_array_index(gaps, struct machine_code, i));
	rule_map_lay_under(map);
}

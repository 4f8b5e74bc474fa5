/*
 * A function can be probed in its callers only if all of them are known, and one call through a
 * pointer would be missed silently. So this scans the whole file once, for direct calls and for
 * anything that takes a function's address: instructions that compute one, and the loaded bytes,
 * which include tables of pointers, relocations and the exported symbols.
 *
 * Whatever looks like a function's address counts as taking it. A false alarm only means that the
 * function is probed in a costlier way.
 */
#include "resolver/site/code/references.h"

#include "resolver/symbol/elf/sections.h"
#include "resolver/symbol/program.h"

struct reference_scan {
	struct image *image;
	GArray *found;	/* struct reference */
	uint64_t table; /* the GOT, from which the large code model counts */
};

static void add(struct reference_scan *scan, struct reference reference)
{
	const struct symbol *function = symbols_at(scan->image->symbols, reference.function);
	const struct arch_code *machine = scan->image->arch->code;

	if (!function)
		return;
	/* On ppc64le a direct call skips the global entry. */
	if (reference.transfer != TRANSFER_NONE && machine->local_entry &&
	    reference.function == function->address + machine->local_entry(function->other))
		reference.function = function->address;
	if (function->address == reference.function)
		g_array_append_val(scan->found, reference);
}

static void add_taken(struct reference_scan *scan, uint64_t address)
{
	add(scan, (struct reference){address, .transfer = TRANSFER_NONE});
}

/*
 * Looks for function addresses in a section's bytes. A file that is loaded at a fixed address can
 * have one anywhere, even in 4 bytes of an instruction. Any other has them only as aligned words of
 * its writable data, its relocations and its symbols.
 */
static void scan_bytes(struct reference_scan *scan, struct machine_code bytes,
		       const GElf_Shdr *section, bool is_fixed)
{
	const struct symbols *symbols = scan->image->symbols;
	uint64_t first = symbols_get(symbols, 0)->address;
	uint64_t last = symbols_get(symbols, symbols->functions->len - 1)->address;
	unsigned width = is_fixed && last <= UINT32_MAX ? 4 : 8;

	if (!is_fixed && section->sh_type == SHT_PROGBITS && !(section->sh_flags & SHF_WRITE))
		return;
	for (size_t i = is_fixed ? 0 : -bytes.address % width; i + width <= bytes.size;
	     i += is_fixed ? 1 : width) {
		uint64_t number = code_number(bytes.bytes + i, width);

		if (number - first <= last - first)
			add_taken(scan, number);
	}
}

static void scan_instruction(struct reference_scan *scan, struct machine_code code,
			     const struct instruction *insn, const struct symbol *enclosing)
{
	uint64_t address;

	code.size = insn->size;
	if (scan->image->arch->code->references(code, &address, 1)) {
		add_taken(scan, address);
		if (insn->size > sizeof(address))
			add_taken(scan, scan->table + address);
	}
	if (insn->target && !enclosing)
		add_taken(scan, insn->target);
	else if (insn->target &&
		 (insn->transfer == TRANSFER_CALL || insn->target != enclosing->address))
		add(scan,
		    (struct reference){insn->target, insn->address, insn->size, insn->transfer});
}

/* `code` ends at the next symbol. Outside `enclosing`, an instruction may be data. */
static void scan_code(struct reference_scan *scan, struct machine_code code,
		      const struct symbol *enclosing)
{
	struct instruction insn;
	bool runs_on = false;

	for (; code.size; code = code_after(code, insn.size)) {
		if (!scan->image->arch->code->decode(code, &insn)) {
			insn = (struct instruction){.size = 1};
			enclosing = NULL;
			continue;
		}
		if (enclosing && insn.address - enclosing->address >= enclosing->size)
			enclosing = NULL;
		scan_instruction(scan, code, &insn, enclosing);
		if (!insn.is_padding)
			runs_on =
				insn.transfer == TRANSFER_NONE || insn.transfer == TRANSFER_BRANCH;
	}
	if (runs_on)
		add_taken(scan, code.address);
}

static void scan_section(struct reference_scan *scan, struct machine_code code)
{
	const struct symbols *symbols = scan->image->symbols;
	const struct symbol *enclosing = NULL;

	for (size_t i = 0; i < symbols->functions->len; i++) {
		const struct symbol *next = symbols_get(symbols, i);
		uint64_t size = next->address - code.address;

		if (size >= code.size || (!size && enclosing))
			continue;
		scan_code(scan, (struct machine_code){code.bytes, size, code.address}, enclosing);
		code = code_after(code, size);
		enclosing = next;
	}
	scan_code(scan, code, enclosing);
}

/* False unless all of the file could be read. */
static bool scan_file(struct reference_scan *scan, Elf *elf)
{
	const struct program *program = image_program(scan->image);
	GElf_Ehdr file;
	GElf_Shdr header;

	if (!gelf_getehdr(elf, &file) || !program->text_size)
		return false;
	if (gelf_getshdr(elf_section_named(elf, ".got.plt") ?: elf_section_named(elf, ".got"),
			 &header))
		scan->table = header.sh_addr;
	add_taken(scan, program->start);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			return false;
		if (!(header.sh_flags & SHF_ALLOC) || header.sh_type == SHT_NOBITS ||
		    !header.sh_size)
			continue;

		Elf_Data *data = elf_rawdata(section, NULL);
		if (!data || !data->d_buf)
			return false;

		struct machine_code bytes = {data->d_buf, data->d_size, header.sh_addr};
		scan_bytes(scan, bytes, &header, file.e_type == ET_EXEC);
		if (header.sh_flags & SHF_EXECINSTR)
			scan_section(scan, bytes);
	}
	return true;
}

static int compare_functions(const struct reference *first, const struct reference *second)
{
	return (first->function > second->function) - (first->function < second->function);
}

/* Empty where they cannot all be found. */
static GArray *references_of(struct image *image)
{
	struct program *program = (struct program *)image;

	if (program->references)
		return program->references;

	owned(Elf) elf = elf_begin(program->file, ELF_C_READ, NULL);
	struct reference_scan scan = {image, g_array_new(FALSE, FALSE, sizeof(struct reference)),
				      0};

	if (!scan_file(&scan, elf))
		g_array_set_size(scan.found, 0);
	g_array_sort(scan.found, (GCompareFunc)compare_functions);
	return program->references = scan.found;
}

GArray *references_to(struct image *image, uint64_t function)
{
	GArray *all = references_of(image);
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct reference));
	struct reference key = {.function = function};
	unsigned i = all->len;

	g_array_binary_search(all, &key, (GCompareFunc)compare_functions, &i);
	while (i && g_array_index(all, struct reference, i - 1).function == function)
		i--;
	for (; i < all->len && g_array_index(all, struct reference, i).function == function; i++)
		g_array_append_val(found, g_array_index(all, struct reference, i));
	return found;
}

GArray *all_callers(struct image *image, uint64_t function)
{
	const struct symbol *symbol = symbols_at(image->symbols, function);

	/* Go's tables of methods have offsets instead of addresses, which the scan would miss. */
	if (image->in_kernel || image_program(image)->is_go || !image->arch ||
	    !image->arch->code->finds_all_references || !symbol || symbol->address != function)
		return NULL;

	g_autoptr(GArray) callers = references_to(image, function);
	for (size_t i = 0; i < callers->len; i++)
		if (g_array_index(callers, struct reference, i).transfer == TRANSFER_NONE)
			return NULL;
	return references_of(image)->len ? g_steal_pointer(&callers) : NULL;
}

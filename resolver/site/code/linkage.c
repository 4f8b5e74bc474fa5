/*
 * A call to an exported function usually goes to a stub in the PLT, which jumps through a GOT slot
 * that the loader fills. The code alone does not say where that leads, but the slot's relocation
 * names the function. This reads those relocations once, so that calls and tail calls can be
 * followed through stubs.
 *
 * The same imports show whether anything in the process could unwind or switch stacks, which
 * decides whether a uretprobe is safe (position/returns.c).
 */
#include "resolver/site/code/linkage.h"

#include "resolver/symbol/elf/relocations.h"
#include "resolver/symbol/elf/sections.h"
#include "resolver/symbol/program.h"

#include <dwarf.h>
#include <string.h>

#define LONGEST_STUB 24

struct linkage {
	struct image *image;
	Elf *elf;
	GHashTable *slots;     /* by address: struct plt_target */
	GHashTable *own_slots; /* the same for linkage_got_slot; NULL until needed */
	uint64_t stub_base;
	bool is_plain_c;
};

static const char *const c_libraries[] = {
	"libc.so*",  "libc.musl*", "libm.so*", "libpthread.so*", "libdl.so*", "librt.so*",
	"ld-linux*", "ld64.so*",   NULL,
};

/* These load other code, unwind, change stacks, or read the return addresses on the stack. */
static const char *const unsafe_imports[] = {
	"dlopen",	  "dlmopen",	  "dlsym",	"dlvsym",
	"pthread_cancel", "pthread_exit", "backtrace",	"_Unwind_RaiseException",
	"sigaltstack",	  "makecontext",  "setcontext", NULL,
};

static bool is_c_library(const char *name)
{
	for (const char *const *pattern = c_libraries; name && *pattern; pattern++)
		if (g_pattern_match_simple(*pattern, name))
			return true;
	return false;
}

static bool needs_only_c(Elf *elf)
{
	Elf_Scn *section = elf_section_named(elf, ".dynamic");
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Ehdr file;
	GElf_Shdr header;
	GElf_Dyn entry;
	bool is_program = gelf_getehdr(elf, &file) && file.e_type == ET_EXEC;

	for (int i = 0; gelf_getshdr(section, &header) && gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_NEEDED &&
		    !is_c_library(elf_strptr(elf, header.sh_link, entry.d_un.d_val)))
			return false;
		is_program |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE);
	}
	return is_program;
}

static void add_slot(struct linkage *linkage, const struct relocations *each)
{
	struct plt_target target = {
		.name = each->name,
		.address = each->symbol.st_shndx == SHN_UNDEF ? 0 : each->symbol.st_value,
		.is_resolver = GELF_ST_TYPE(each->symbol.st_info) == STT_GNU_IFUNC,
	};

	if (GELF_R_TYPE(each->entry.r_info) == linkage->image->arch->ifunc_relocation) {
		const struct symbol *resolver =
			symbols_at(linkage->image->symbols, each->entry.r_addend);

		target = (struct plt_target){resolver ? resolver->raw : "", each->entry.r_addend,
					     .is_resolver = true};
	} else if (!*each->name) {
		return;
	}
	linkage->is_plain_c &= !g_strv_contains(unsafe_imports, target.name);
	g_hash_table_insert(linkage->slots, GSIZE_TO_POINTER(each->entry.r_offset),
			    g_memdup2(&target, sizeof(target)));
}

static uint64_t find_stub_base(Elf *elf, const struct arch *arch)
{
	Elf_Scn *own = arch && arch->code->stub_base ? elf_section_named(elf, arch->code->stub_base)
						     : NULL;
	GElf_Shdr header;

	return gelf_getshdr(own ?: elf_section_named(elf, ".got"), &header) ? header.sh_addr : 0;
}

struct linkage *linkage_new(struct image *image)
{
	struct linkage *linkage = g_new0(struct linkage, 1);

	linkage->image = image;
	linkage->elf = elf_begin(image_program(image)->file, ELF_C_READ, NULL);
	linkage->slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	linkage->stub_base = find_stub_base(linkage->elf, image->arch);
	linkage->is_plain_c = needs_only_c(linkage->elf);
	for (const char *const *name = unsafe_imports; *name; name++)
		linkage->is_plain_c &= !symbols_named(image->symbols, *name);
	for (struct relocations each = {.elf = linkage->elf};
	     image->arch && relocations_next(&each);)
		add_slot(linkage, &each);
	return linkage;
}

void linkage_free(struct linkage *linkage)
{
	g_hash_table_unref(linkage->slots);
	g_clear_pointer(&linkage->own_slots, g_hash_table_unref);
	elf_end(linkage->elf);
	g_free(linkage);
}

const struct plt_target *linkage_follow(struct linkage *linkage, uint64_t address)
{
	struct image *image = linkage->image;
	uint8_t bytes[LONGEST_STUB];

	if (!image->arch || !image->arch->code->stub_slot ||
	    !image->ops->read_code(image, address, sizeof(bytes), bytes))
		return NULL;

	uint64_t slot =
		image->arch->code->stub_slot((struct machine_code){bytes, sizeof(bytes), address});
	return linkage_slot(linkage, slot);
}

const struct plt_target *linkage_slot(const struct linkage *linkage, uint64_t slot)
{
	return slot ? g_hash_table_lookup(linkage->slots, GSIZE_TO_POINTER(slot)) : NULL;
}

bool linkage_is_plain_c(const struct linkage *linkage)
{
	return linkage->is_plain_c;
}

static struct machine_code section_named(Elf *elf, const char *name)
{
	Elf_Scn *section = elf_section_named(elf, name);
	Elf_Data *data = elf_rawdata(section, NULL);
	GElf_Shdr header;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return (struct machine_code){0};
	return (struct machine_code){data->d_buf, data->d_size, header.sh_addr};
}

uint64_t linkage_slot_in(const struct linkage *linkage, struct machine_code code)
{
	const struct arch_code *machine = linkage->image->arch->code;
	uint64_t offset;

	if (machine->stub_offset && machine->stub_offset(code, &offset))
		return linkage->stub_base + offset;
	return machine->stub_slot ? machine->stub_slot(code) : 0;
}

uint64_t linkage_slot_before(const struct linkage *linkage, struct machine_code code)
{
	uint64_t offset;

	return linkage->image->arch->code->call_offset(code, &offset) ? linkage->stub_base + offset
								      : 0;
}

uint64_t linkage_stub_slot(const struct linkage *linkage, uint64_t address)
{
	uint8_t bytes[LONGEST_STUB];

	if (!linkage->image->ops->read_code(linkage->image, address, sizeof(bytes), bytes))
		return 0;
	return linkage_slot_in(linkage, (struct machine_code){bytes, sizeof(bytes), address});
}

static void add_own_slot(struct linkage *linkage, uint64_t slot, uint64_t address)
{
	struct plt_target target = {"", address, false};

	if (address && symbols_at(linkage->image->symbols, address))
		g_hash_table_insert(linkage->own_slots, GSIZE_TO_POINTER(slot),
				    g_memdup2(&target, sizeof(target)));
}

/* A linker puts such an address in the slot, or in its relocation, or in both. */
static void read_own_slots(struct linkage *linkage)
{
	struct machine_code table = section_named(linkage->elf, ".got");
	unsigned width = linkage->image->arch->word_size;

	linkage->own_slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (size_t at = 0; at + width <= table.size; at += width)
		add_own_slot(linkage, table.address + at, code_number(table.bytes + at, width));
	for (struct relocations each = {.elf = linkage->elf}; relocations_next(&each);)
		if (each.entry.r_offset - table.address < table.size)
			add_own_slot(linkage, each.entry.r_offset, each.entry.r_addend);
}

const struct plt_target *linkage_got_slot(struct linkage *linkage, uint64_t slot)
{
	static const char *const tables[] = {".got", ".got.plt", ".plt", ".iplt"};
	const struct plt_target *named = linkage_slot(linkage, slot);

	for (size_t i = 0; named && i < G_N_ELEMENTS(tables); i++)
		if (elf_section_holds(linkage->elf, tables[i], slot))
			return named;
	if (!linkage->own_slots)
		read_own_slots(linkage);
	return g_hash_table_lookup(linkage->own_slots, GSIZE_TO_POINTER(slot));
}

static uint64_t number_at(struct machine_code section, size_t offset)
{
	return code_signed(code_number(section.bytes + offset, 4), 32);
}

/*
 * libdw finds the rules for an address but not the bounds of their function. .eh_frame_hdr lists
 * each function's start and its entry in .eh_frame, which has the start again and then the size.
 */
bool linkage_function_at(const struct linkage *linkage, uint64_t address, struct pc_range *range)
{
	static const uint8_t usual_header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					       DW_EH_PE_datarel | DW_EH_PE_sdata4};
	const size_t first_row = 12;
	struct machine_code table = section_named(linkage->elf, ".eh_frame_hdr");
	struct machine_code frames = section_named(linkage->elf, ".eh_frame");
	size_t low = 0;

	if (table.size < first_row || frames.size < 16 ||
	    memcmp(table.bytes, usual_header, sizeof(usual_header)) != 0)
		return false;
	for (size_t high = (table.size - first_row) / 8; low < high;) {
		size_t middle = (low + high) / 2;

		if (table.address + number_at(table, first_row + 8 * middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;

	size_t row = first_row + 8 * (low - 1);
	uint64_t entry = table.address + number_at(table, row + 4) - frames.address;

	range->start = table.address + number_at(table, row);
	if (entry > frames.size - 16 ||
	    frames.address + entry + 8 + number_at(frames, entry + 8) != range->start)
		return false;
	range->end = range->start + (uint32_t)number_at(frames, entry + 12);
	return address < range->end;
}

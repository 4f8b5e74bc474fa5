#include "resolver/symbol/elf/tls.h"

#include "resolver/symbol/elf/relocations.h"
#include "resolver/symbol/elf/sections.h"

#include <string.h>

static void read_segment(struct tls_layout *layout, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_TLS)
			layout->segment = header;
}

static bool is_glibc(const char *library)
{
	return strcmp(library, "libc.so.6") == 0 || g_str_has_prefix(library, "ld-linux") ||
	       strcmp(library, "ld64.so.2") == 0;
}

/* A library can have an interpreter too, as glibc has. Older linkers mark no PIE as one. */
static void read_dynamic(struct tls_layout *layout, Elf *elf)
{
	Elf_Scn *section = elf_section_named(elf, ".dynamic");
	Elf_Data *entries = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Dyn entry;

	if (!gelf_getshdr(section, &header))
		return;
	for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == DT_DEBUG ||
		    (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE))
			layout->is_executable = true;
		else if (entry.d_tag == DT_NEEDED)
			layout->needs_glibc |=
				is_glibc(elf_strptr(elf, header.sh_link, entry.d_un.d_val) ?: "");
	}
}

static bool is_for_loader(const struct relocations *each)
{
	GElf_Shdr header;

	return gelf_getshdr(each->section, &header) && header.sh_flags & SHF_ALLOC;
}

static void add_slot(GArray *slots, const struct relocations *each, enum tls_model model,
		     const struct tls_abi *abi)
{
	struct tls_slot slot = {.model = model,
				.address = each->entry.r_offset,
				.is_symbol = GELF_R_SYM(each->entry.r_info) != STN_UNDEF,
				.offset = each->symbol.st_value + each->entry.r_addend};

	if (slot.is_symbol &&
	    (GELF_ST_TYPE(each->symbol.st_info) != STT_TLS || each->entry.r_addend))
		return;
	if (slot.is_symbol && each->symbol.st_shndx == SHN_UNDEF)
		slot.import = g_strdup(each->name);
	if (!slot.is_symbol && model == TLS_DYNAMIC)
		slot.offset = abi->block_bias;
	g_array_append_val(slots, slot);
}

/* The second word of a TLS_DYNAMIC slot may have a relocation of its own. */
static void add_offset(GArray *slots, const struct relocations *each)
{
	for (unsigned i = slots->len; i--;) {
		struct tls_slot *slot = &g_array_index(slots, struct tls_slot, i);

		if (slot->address + sizeof(uint64_t) == each->entry.r_offset) {
			slot->offset = each->symbol.st_value + each->entry.r_addend;
			return;
		}
	}
}

static void read_slots(GArray *slots, Elf *elf, const struct tls_abi *abi)
{
	for (struct relocations each = {.elf = elf}; relocations_next(&each);) {
		uint32_t type = GELF_R_TYPE(each.entry.r_info);

		if (!type || !is_for_loader(&each))
			continue;
		if (type == abi->offset_relocation)
			add_offset(slots, &each);
		for (enum tls_model model = 0; model < TLS_MODELS; model++)
			if (type == abi->relocations[model])
				add_slot(slots, &each, model, abi);
	}
}

static void slot_clear(struct tls_slot *slot)
{
	g_free(slot->import);
}

static GPtrArray *first_symbols(const struct symbols *symbols)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (unsigned i = 0; i < symbols->variables->len; i++) {
		const struct data_symbol *variable =
			&g_array_index(symbols->variables, struct data_symbol, i);

		if (variable->storage == STORAGE_THREAD && !variable->address)
			g_ptr_array_add(names, g_strdup(variable->name));
	}
	return names;
}

struct tls_layout *tls_layout_read(int file, const struct symbols *symbols,
				   const struct tls_abi *abi)
{
	struct tls_layout *layout = g_new0(struct tls_layout, 1);
	owned(Elf) elf = elf_begin(file, ELF_C_READ, NULL);
	GElf_Ehdr header;

	layout->first_symbols = first_symbols(symbols);
	layout->slots = g_array_new(FALSE, FALSE, sizeof(struct tls_slot));
	g_array_set_clear_func(layout->slots, (GDestroyNotify)slot_clear);
	if (!gelf_getehdr(elf, &header))
		return layout;
	layout->is_executable = header.e_type == ET_EXEC;
	read_segment(layout, elf);
	read_dynamic(layout, elf);
	read_slots(layout->slots, elf, abi);
	return layout;
}

void tls_layout_free(struct tls_layout *layout)
{
	g_array_unref(layout->slots);
	g_ptr_array_unref(layout->first_symbols);
	g_free(layout);
}

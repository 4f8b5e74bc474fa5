#include "resolver/symbol/elf/symtab.h"

#include "resolver/common/sort.h"
#include "resolver/symbol/elf/sections.h"

#include <gelf.h>
#include <lzma.h>
#include <string.h>

#define LARGEST_MINIDEBUGINFO (256 << 20)
#define LARGEST_INIT 256
#define LONGEST_NAME 65536
#define VERSION_NUMBER 0x7fff

struct symtab_reader {
	struct symbols *symbols;
	Elf *elf;
	bool is_relocatable;
	Elf_Data *version_numbers; /* of each symbol, in the dynamic table */
	GHashTable *versions;	   /* their names */
	const char *file;	   /* from the last STT_FILE */
};

static Elf_Data *section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return elf_getdata(section, NULL);
	return NULL;
}

static void read_versions(struct symtab_reader *table)
{
	GElf_Shdr header;
	GElf_Verdef version;
	GElf_Verdaux first;

	table->version_numbers = section_of_type(table->elf, SHT_GNU_versym, &header);

	Elf_Data *data = section_of_type(table->elf, SHT_GNU_verdef, &header);
	for (size_t at = 0; data && at < data->d_size && gelf_getverdef(data, (int)at, &version) &&
			    gelf_getverdaux(data, (int)(at + version.vd_aux), &first);
	     at += version.vd_next) {
		const char *name = elf_strptr(table->elf, header.sh_link, first.vda_name);

		if (name && !(version.vd_flags & VER_FLG_BASE))
			g_hash_table_insert(table->versions, GUINT_TO_POINTER(version.vd_ndx),
					    g_string_chunk_insert(table->symbols->strings, name));
		if (!version.vd_next)
			break;
	}
}

static void add_function(struct symtab_reader *table, const GElf_Sym *entry, int index,
			 const char *name)
{
	GElf_Shdr section;
	GElf_Versym number;

	if (!gelf_getshdr(elf_getscn(table->elf, entry->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) || *name == '.')
		return;

	uint64_t address = entry->st_value + (table->is_relocatable ? section.sh_addr : 0);
	struct symbol *symbol = symbols_add(table->symbols, name, address);
	char *at = strchr((char *)symbol->raw + 1, '@');

	symbol->size = MIN(entry->st_size, UINT32_MAX);
	/* These have a section each, and the PLT can lie before the next symbol. */
	if (!symbol->size && (g_str_equal(name, "_init") || g_str_equal(name, "_fini")) &&
	    address == section.sh_addr && section.sh_size <= LARGEST_INIT)
		symbol->size = section.sh_size;
	symbol->other = entry->st_other;
	symbol->is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;
	symbol->is_indirect = GELF_ST_TYPE(entry->st_info) == STT_GNU_IFUNC;
	symbol->file = symbol->is_local ? table->file : NULL;
	if (at) {
		symbol->version = at + strspn(at, "@");
		*at = '\0';
	} else if (gelf_getversym(table->version_numbers, index, &number)) {
		symbol->version = g_hash_table_lookup(table->versions,
						      GUINT_TO_POINTER(number & VERSION_NUMBER));
	}
}

static void add_variable(struct symtab_reader *table, const GElf_Sym *entry, const char *name)
{
	struct data_symbol *variable = symbols_add_variable(table->symbols, name, entry->st_value);

	if (GELF_ST_TYPE(entry->st_info) == STT_TLS)
		variable->storage =
			entry->st_shndx == SHN_UNDEF ? STORAGE_IMPORTED : STORAGE_THREAD;
	variable->size = MIN(entry->st_size, UINT32_MAX);
	variable->is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;
	if (variable->is_local && GELF_ST_VISIBILITY(entry->st_other) == STV_DEFAULT)
		variable->file = table->file;
}

static void add_entry(struct symtab_reader *table, const GElf_Sym *entry, int index,
		      const char *name)
{
	struct symbols *symbols = table->symbols;
	unsigned type = GELF_ST_TYPE(entry->st_info);

	symbols->has_mangled_names |= is_mangled(name);
	if (type == STT_FILE)
		table->file = *name ? g_string_chunk_insert(symbols->strings, name) : NULL;
	else if (!*name)
		return;
	else if (entry->st_shndx == SHN_UNDEF && type != STT_TLS)
		symbols->switches_stacks |= g_str_has_prefix(name, "swapcontext");
	else if (strcmp(name, "runtime.text") == 0)
		symbols->go_start = entry->st_value;
	else if (strcmp(name, "runtime.etext") == 0)
		symbols->go_end = entry->st_value;
	else if (type == STT_FUNC || type == STT_GNU_IFUNC)
		add_function(table, entry, index, name);
	else if ((type == STT_OBJECT || type == STT_TLS) && !table->is_relocatable)
		add_variable(table, entry, name);
}

/* LONGEST_NAME for one that is too long or has no end. */
static size_t name_length(const Elf_Data *names, size_t start)
{
	size_t room = start < names->d_size ? MIN(names->d_size - start, LONGEST_NAME) : 0;
	size_t length = room ? strnlen((const char *)names->d_buf + start, room) : 0;

	return length < room ? length : LONGEST_NAME;
}

static bool add_table(struct symbols *symbols, Elf *elf, GElf_Word type)
{
	g_autoptr(GHashTable) versions = g_hash_table_new(NULL, NULL);
	struct symtab_reader table = {.symbols = symbols, .elf = elf, .versions = versions};
	GElf_Ehdr file_header;
	GElf_Shdr header;
	GElf_Sym entry;
	Elf_Data *data = section_of_type(elf, type, &header);

	if (!data || !gelf_getehdr(elf, &file_header))
		return false;
	table.is_relocatable = file_header.e_type == ET_REL;
	if (type == SHT_DYNSYM)
		read_versions(&table);

	/* Asking for one string checks that they are strings. */
	const Elf_Data *names = elf_strptr(elf, header.sh_link, 0)
					? elf_getdata(elf_getscn(elf, header.sh_link), NULL)
					: NULL;
	if (!names || !names->d_buf)
		return true;

	/* Any number of symbols can share one long name, and each gets a copy. */
	uint64_t budget = 256 * (uint64_t)data->d_size + (16 << 20);
	for (int i = 1; gelf_getsym(data, i, &entry); i++) {
		size_t length = name_length(names, entry.st_name);
		GElf_Sym later;

		if (gelf_getsym(data, i + READ_AHEAD, &later) && later.st_name < names->d_size)
			prefetch_text((const char *)names->d_buf + later.st_name);
		if (length > budget)
			break;
		budget -= length;
		if (length < LONGEST_NAME)
			add_entry(&table, &entry, i, (const char *)names->d_buf + entry.st_name);
	}
	return true;
}

bool symbols_add_elf(struct symbols *symbols, Elf *elf)
{
	add_table(symbols, elf, SHT_DYNSYM);
	return add_table(symbols, elf, SHT_SYMTAB);
}

bool symbols_add_minidebuginfo(struct symbols *symbols, Elf *elf)
{
	Elf_Data *data = elf_rawdata(elf_section_named(elf, ".gnu_debugdata"), NULL);

	if (!data)
		return false;

	/* Only the pages that are written take memory. */
	g_autofree uint8_t *contents = g_try_malloc(LARGEST_MINIDEBUGINFO);
	uint64_t memory_limit = LARGEST_MINIDEBUGINFO;
	size_t used = 0;
	size_t size = 0;

	if (!contents ||
	    lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &used, data->d_size,
				      contents, &size, LARGEST_MINIDEBUGINFO) != LZMA_OK)
		return false;

	owned(Elf) inner = elf_memory((char *)contents, size);
	return inner && add_table(symbols, inner, SHT_SYMTAB);
}

void elf_addresses(Elf *elf, const char *const *names, uint64_t *addresses, size_t count)
{
	Elf_Scn *section = elf_section_named(elf, ".symtab");
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym entry;

	memset(addresses, 0, count * sizeof(*addresses));
	if (!gelf_getshdr(section, &header))
		return;

	/* They are global labels, which follow all the local symbols. */
	for (int i = (int)header.sh_info; gelf_getsym(data, i, &entry); i++) {
		const char *name =
			entry.st_size ? NULL : elf_strptr(elf, header.sh_link, entry.st_name);

		for (size_t j = 0; name && j < count; j++)
			if (strcmp(name, names[j]) == 0)
				addresses[j] = entry.st_value;
	}
}

/*
 * A probe at a wrong address changes the program, so a table is taken whole or not at all: its
 * functions must be in order, within the file's code, and where the runtime itself expects them.
 */
#include "resolver/symbol/go/table.h"

#include "resolver/common/refusal.h"
#include "resolver/symbol/elf/sections.h"

#include <inttypes.h>

#define LONGEST_TEXT 65536
#define MOST_HEADERS 32
#define LONGEST_NOTES 4096
#define INDEX_PAIR 8
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define FLAG_ASSEMBLY 4
#define NO_OFFSET UINT32_MAX

/* The 32-bit words of the runtime's _func. Go 1.20 put in a first line. */
enum {
	FUNCTION_ADDRESS,
	FUNCTION_NAME,
	FUNCTION_STACK_DEPTHS = 4,
	FUNCTION_FILES,
	FUNCTION_LINES,
	FUNCTION_TABLE_COUNT,
	FUNCTION_UNIT,
	FUNCTION_FIRST_LINE,
};

/* Among the offsets that follow it: first those of further tables, then those of data. */
#define TABLE_INLINED_CALLS 2
#define DATA_INLINE_TREE 3

static const uint32_t magics[] = {
	[GO_1_18] = 0xfffffff0,
	[GO_1_20] = 0xfffffff1,
};

/* A file can run without its sections' names, and llvm-strip 14 garbles those of Go 1.19. */
static bool has_go_note(Elf *elf)
{
	GElf_Phdr segment;
	GElf_Nhdr note;
	size_t name;
	size_t contents;

	for (int i = 0; i < MOST_HEADERS && gelf_getphdr(elf, i, &segment); i++) {
		Elf_Data *notes =
			segment.p_type == PT_NOTE
				? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
						       MIN(segment.p_filesz, LONGEST_NOTES),
						       ELF_T_NHDR)
				: NULL;

		for (size_t at = 0;
		     notes && (at = gelf_getnote(notes, at, &note, &name, &contents));)
			if (note.n_namesz >= sizeof("Go") &&
			    memcmp((const char *)notes->d_buf + name, "Go", sizeof("Go")) == 0)
				return true;
	}
	return false;
}

bool go_table_is_expected(Elf *elf)
{
	return elf_section_named(elf, ".go.buildinfo") || elf_section_named(elf, ".gopclntab") ||
	       has_go_note(elf);
}

bool go_table_spend(struct go_table *table, uint64_t size)
{
	table->budget -= MIN(size, table->budget);
	return table->budget;
}

static const char *text_at(struct go_table *table, struct go_bytes texts, uint64_t offset)
{
	struct go_bytes text = go_bytes_after(texts, offset);
	size_t room = table->budget ? MIN(text.size, LONGEST_TEXT) : 0;
	size_t length = room ? strnlen((const char *)text.start, room) : 0;

	if (!go_table_spend(table, length) || length == room || (offset && text.start[-1]))
		return NULL;
	return (const char *)text.start;
}

const char *go_table_name(struct go_table *table, uint32_t offset)
{
	return text_at(table, table->names, offset);
}

const char *go_table_file(struct go_table *table, const struct go_function *function, int32_t file)
{
	uint64_t entry = ((uint64_t)function->unit + (uint32_t)file) * sizeof(uint32_t);

	return entry < table->units.size
		       ? text_at(table, table->files, go_bytes_number(table->units, entry, 4))
		       : NULL;
}

static uint32_t take_varint(struct go_bytes *bytes)
{
	uint32_t number = 0;

	for (unsigned shift = 0; shift < 32 && bytes->size; shift += 7) {
		uint8_t byte = *bytes->start;

		*bytes = go_bytes_after(*bytes, 1);
		number |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

struct go_values go_values_at(const struct go_table *table, uint32_t offset)
{
	return (struct go_values){offset ? go_bytes_after(table->values, offset)
					 : (struct go_bytes){0},
				  table->quantum, 0, -1};
}

/* Pairs of a change of the value, with its sign in the lowest bit, and a length. */
bool go_values_next(struct go_values *values)
{
	uint32_t change = take_varint(&values->rest);
	uint64_t length = (uint64_t)take_varint(&values->rest) * values->quantum;

	if ((!change && values->end) || !length || length > UINT32_MAX - values->end) {
		values->rest.size = 0;
		return false;
	}
	values->value = (int32_t)((uint32_t)values->value + (-(change & 1) ^ change >> 1));
	values->end += length;
	return true;
}

static uint32_t word_of(struct go_bytes words, uint64_t index)
{
	return go_bytes_number(words, 4 * index, 4);
}

static void read_entry(struct go_table *table, struct go_bytes words, struct go_function *function)
{
	unsigned last = FUNCTION_FIRST_LINE + (table->format == GO_1_20);
	uint64_t tables = word_of(words, FUNCTION_TABLE_COUNT);
	uint32_t bytes = word_of(words, last); /* the id, flags, padding and the count of data */

	function->name = go_table_name(table, word_of(words, FUNCTION_NAME));
	function->stack_depths = word_of(words, FUNCTION_STACK_DEPTHS);
	function->files = word_of(words, FUNCTION_FILES);
	function->lines = word_of(words, FUNCTION_LINES);
	function->unit = word_of(words, FUNCTION_UNIT);
	function->first_line = table->format == GO_1_20 ? word_of(words, FUNCTION_FIRST_LINE) : 0;
	function->id = bytes;
	function->is_assembly = bytes >> 8 & FLAG_ASSEMBLY;
	function->is_outermost = bytes >> 8 & FLAG_TOP_FRAME;
	function->switches_stacks = bytes >> 8 & FLAG_WRITES_SP;
	function->inline_tree = word_of(words, last + 1 + tables + DATA_INLINE_TREE);
	if (tables > TABLE_INLINED_CALLS && bytes >> 24 > DATA_INLINE_TREE &&
	    function->inline_tree != NO_OFFSET)
		function->inlined_calls = word_of(words, last + 1 + TABLE_INLINED_CALLS);
}

/* The next function's address would count the padding in. C code has no tables to go by. */
static bool measure(const struct go_table *table, struct go_function *function, uint64_t room)
{
	struct go_values depths = go_values_at(table, function->stack_depths);

	while (depths.end <= room && go_values_next(&depths))
		continue;
	function->size = depths.end ?: room;
	return depths.end <= room && room <= UINT32_MAX;
}

/* The index has an address and an offset for each function, and then the end of the last. */
static bool read_functions(struct go_table *table, uint64_t count)
{
	const struct go_module *module = &table->module;
	struct go_bytes all = go_module_slice(module, MODULE_FUNCTIONS, 1);
	uint64_t address = go_module_address(module, word_of(all, 0));

	if (!count || count > all.size / (INDEX_PAIR + 4 * FUNCTION_FIRST_LINE) ||
	    count + 1 != go_module_word(module, MODULE_INDEX + 1) ||
	    address != go_module_word(module, MODULE_FIRST_ADDRESS))
		return false;
	for (struct go_bytes pair = all; count--;) {
		struct go_bytes entry = go_bytes_after(all, word_of(pair, 1));
		struct go_function function = {.address = address};

		pair = go_bytes_after(pair, INDEX_PAIR);
		address = go_module_address(module, word_of(pair, 0));
		read_entry(table, entry, &function);
		if (!function.name ||
		    go_module_address(module, word_of(entry, FUNCTION_ADDRESS)) !=
			    function.address ||
		    !go_memory_is_code(table->memory, function.address, address) ||
		    !measure(table, &function, address - function.address))
			return false;
		g_array_append_val(table->functions, function);
	}
	return address == go_module_word(module, MODULE_LAST_ADDRESS);
}

/*
 * The id of wrappers differs between releases, and is always the last. It hides a function from
 * tracebacks, so some of the runtime's own that run deferred calls have it too.
 */
static void mark_wrappers(struct go_table *table)
{
	static const char *const hidden[] = {"runtime.deferreturn", "runtime.runOpenDeferFrame",
					     "runtime.deferCallSave", "runtime.reflectcallSave",
					     NULL};
	uint8_t last = 1;

	for (size_t i = 0; i < table->functions->len; i++)
		last = MAX(last, go_table_function(table, i)->id);
	for (size_t i = 0; i < table->functions->len; i++) {
		struct go_function *function = go_table_function(table, i);

		function->is_wrapper = function->id == last && !function->is_assembly &&
				       !g_strv_contains(hidden, function->name);
	}
}

static bool read_format(uint32_t magic, enum go_format *format, GError **error)
{
	for (*format = GO_1_18; *format <= GO_1_20; ++*format)
		if (magics[*format] == magic)
			return true;
	return refuse(error, ENODATA,
		      "has the format 0x%08" PRIx32 ", and only those of Go 1.18 to 1.27 are known",
		      magic);
}

/* Before Go 1.16 the moduledata has another layout too. */
static void refuse_without_module(struct go_table *table, Elf *elf, GError **error)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_section_named(elf, ".gopclntab"), &header) ||
	    read_format(word_of(go_memory_at(table->memory, header.sh_addr), 0), &table->format,
			error))
		refuse(error, ENODATA, "was not found: it is damaged, or not of Go 1.18 to 1.27");
}

static bool read_table(struct go_table *table, GError **error)
{
	const struct go_module *module = &table->module;
	struct go_bytes header = go_memory_at(table->memory, go_module_word(module, MODULE_HEADER));

	if (!read_format(word_of(header, 0), &table->format, error))
		return false;
	table->quantum = go_bytes_number(header, 6, 1);
	table->names = go_module_slice(module, MODULE_NAMES, 1);
	table->files = go_module_slice(module, MODULE_FILES, 1);
	table->values = go_module_slice(module, MODULE_VALUES, 1);
	/* The length of this slice is in bytes in some releases, and in entries in others. */
	table->units = go_memory_at(table->memory, go_module_word(module, MODULE_UNITS));
	table->units.size = MIN(table->units.size, go_module_word(module, MODULE_FILES) -
							   go_module_word(module, MODULE_UNITS));
	if (!read_functions(table, go_bytes_number(header, 8, table->memory->word_size)))
		return refuse(error, ENODATA, "is damaged");
	mark_wrappers(table);
	return true;
}

struct go_table *go_table_read(int file, Elf *elf, GError **error)
{
	owned(go_table) table = g_new0(struct go_table, 1);

	table->functions = g_array_new(FALSE, FALSE, sizeof(struct go_function));
	table->memory = go_memory_new(file, elf);
	if (!table->memory) {
		refuse(error, ENODATA, "is not little-endian");
		return NULL;
	}
	table->budget = MIN(8 * table->memory->file_size + (1 << 20), G_MAXINT32);
	if (!go_module_find(table->memory, &table->module)) {
		refuse_without_module(table, elf, error);
		return NULL;
	}
	return read_table(table, error) ? g_steal_pointer(&table) : NULL;
}

void go_table_free(struct go_table *table)
{
	g_clear_pointer(&table->memory, go_memory_free);
	g_array_unref(table->functions);
	g_free(table);
}

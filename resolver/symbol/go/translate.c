#include "resolver/symbol/go/translate.h"

#include "resolver/common/refusal.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/go/debug_file.h"
#include "resolver/symbol/go/line_program.h"

#include <dwarf.h>

/* libdw parses a unit's line table whole. */
#define FUNCTIONS_IN_UNIT 64
#define NONE (-1)

enum abbreviation_code {
	ABBREV_UNIT = 1,
	ABBREV_FUNCTION,
	ABBREV_WRAPPER,
	ABBREV_CALL
};

#define DECLARATION                                                                                \
	DW_AT_name, DW_FORM_strp, DW_AT_decl_file, DW_FORM_data4, DW_AT_decl_line, DW_FORM_data4,  \
		DW_AT_inline, DW_FORM_data1
#define CODE DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4

/* clang-format off */
static const uint8_t abbreviations[] = {
	ABBREV_UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
		DW_AT_producer, DW_FORM_string, DW_AT_language, DW_FORM_data1,
		DW_AT_low_pc, DW_FORM_addr, DW_AT_stmt_list, DW_FORM_sec_offset, 0, 0,
	ABBREV_FUNCTION, DW_TAG_subprogram, DW_CHILDREN_yes, DECLARATION, CODE, 0, 0,
	ABBREV_WRAPPER, DW_TAG_subprogram, DW_CHILDREN_yes, DECLARATION, CODE,
		DW_AT_trampoline, DW_FORM_flag_present, 0, 0,
	ABBREV_CALL, DW_TAG_inlined_subroutine, DW_CHILDREN_yes, DECLARATION,
		DW_AT_ranges, DW_FORM_sec_offset, DW_AT_call_file, DW_FORM_data4,
		DW_AT_call_line, DW_FORM_data4, 0, 0,
	0,
};
/* clang-format on */

/* A stretch of the code of an inlined call, or of the calls within it. */
struct call_range {
	uint32_t start, end;
	int next;
};

struct call_node {
	int first_child, next_sibling;
	int first_range, last_range;
	int32_t file;
};

/* A function's DW_AT_inline, which is known once all have been read. */
struct inline_flag {
	const char *name;
	size_t at;
};

struct translator {
	struct go_table *table;
	struct go_body *body;
	GString **parts;
	struct line_program lines;
	size_t abbreviations, names; /* where these start in their parts */
	GHashTable *inlined;	     /* names */
	GArray *flags;		     /* struct inline_flag */

	const struct go_function *function;
	GArray *nodes; /* struct call_node: the function's, then one for each call */
	GArray *ranges;
};

static struct call_node *node_of(const struct translator *translator, int call)
{
	return &g_array_index(translator->nodes, struct call_node, call + 1);
}

static struct call_range *range_at(const struct translator *translator, int index)
{
	return &g_array_index(translator->ranges, struct call_range, index);
}

static void add_range(struct translator *translator, struct call_node *node, uint32_t start,
		      uint32_t end)
{
	struct call_range range = {start, end, NONE};
	int index = (int)translator->ranges->len;

	if (node->last_range == NONE) {
		node->first_range = index;
	} else if (range_at(translator, node->last_range)->end == start) {
		range_at(translator, node->last_range)->end = end;
		return;
	} else {
		range_at(translator, node->last_range)->next = index;
	}
	node->last_range = index;
	g_array_append_val(translator->ranges, range);
}

static bool build_tree(struct translator *translator)
{
	const struct go_body *body = translator->body;

	g_array_set_size(translator->ranges, 0);
	g_array_set_size(translator->nodes, body->calls->len + 1);
	for (int i = GO_NO_CALL; i < (int)body->calls->len; i++)
		*node_of(translator, i) = (struct call_node){NONE, NONE, NONE, NONE, NONE};
	for (int i = (int)body->calls->len; i--;) {
		if (!go_body_call(body, i)->name)
			continue;

		struct call_node *parent = node_of(translator, go_body_call(body, i)->parent);
		node_of(translator, i)->next_sibling = parent->first_child;
		parent->first_child = i;
	}
	for (size_t i = 0; i < body->rows->len; i++) {
		const struct go_row *row = go_body_row(body, i);
		uint32_t end = i + 1 < body->rows->len ? row[1].offset : translator->function->size;
		size_t before = translator->ranges->len;

		if (node_of(translator, row->call)->file == NONE)
			node_of(translator, row->call)->file = row->file;
		for (int call = row->call; call != GO_NO_CALL;
		     call = go_body_call(body, call)->parent)
			add_range(translator, node_of(translator, call), row->offset, end);
		if (!go_table_spend(translator->table,
				    (translator->ranges->len - before) * 2 * sizeof(uint64_t)))
			return false;
	}
	return true;
}

static void put_file(struct translator *translator, int32_t file)
{
	put_number(translator->parts[PART_INFO],
		   line_program_file(&translator->lines, translator->table, translator->function,
				     file),
		   4);
}

static void put_declaration(struct translator *translator, enum abbreviation_code abbreviation,
			    const char *name, int32_t file, uint32_t line)
{
	GString *info = translator->parts[PART_INFO];

	put_number(info, abbreviation, 1);
	put_number(info, translator->names + (name - (const char *)translator->table->names.start),
		   4);
	put_file(translator, file);
	put_number(info, line, 4);
	put_number(info, abbreviation == ABBREV_CALL ? DW_INL_inlined : DW_INL_not_inlined, 1);
}

static void put_ranges(struct translator *translator, const struct call_node *node)
{
	GString *out = translator->parts[PART_RANGES];
	uint64_t address = translator->function->address;
	unsigned size = translator->table->memory->word_size;

	put_number(translator->parts[PART_INFO], out->len, 4);
	for (int i = node->first_range; i != NONE; i = range_at(translator, i)->next) {
		put_number(out, address + range_at(translator, i)->start, size);
		put_number(out, address + range_at(translator, i)->end, size);
	}
	put_number(out, 0, size);
	put_number(out, 0, size);
}

static void put_calls(struct translator *translator, int parent)
{
	GString *info = translator->parts[PART_INFO];

	for (int i = node_of(translator, parent)->first_child; i != NONE;
	     i = node_of(translator, i)->next_sibling) {
		const struct go_call *call = go_body_call(translator->body, i);
		const struct go_row *site = go_body_row(translator->body, call->site);

		g_hash_table_add(translator->inlined, (char *)call->name);
		put_declaration(translator, ABBREV_CALL, call->name, node_of(translator, i)->file,
				call->first_line);
		put_ranges(translator, node_of(translator, i));
		put_file(translator, site->file);
		put_number(info, site->line, 4);
		put_calls(translator, i);
	}
	put_number(info, 0, 1);
}

/* Before Go 1.20 only a prologue has that line, and only a function with a frame has one. */
static uint32_t first_line_of(const struct translator *translator)
{
	const struct go_function *function = translator->function;
	struct go_values depths = go_values_at(translator->table, function->stack_depths);

	if (function->first_line)
		return function->first_line;
	return go_values_next(&depths) && depths.end < function->size
		       ? go_body_row(translator->body, 0)->line
		       : 0;
}

static bool put_function(struct translator *translator, const struct go_function *function)
{
	GString *info = translator->parts[PART_INFO];

	translator->function = function;
	if (!go_body_read(translator->body, translator->table, function))
		return false;
	if (!translator->body->rows->len)
		return true;
	if (!line_program_add(&translator->lines, translator->table, function, translator->body) ||
	    !build_tree(translator))
		return false;
	put_declaration(translator, function->is_wrapper ? ABBREV_WRAPPER : ABBREV_FUNCTION,
			function->name, node_of(translator, GO_NO_CALL)->file,
			first_line_of(translator));

	struct inline_flag flag = {function->name, info->len - 1};
	g_array_append_val(translator->flags, flag);
	put_number(info, function->address, translator->table->memory->word_size);
	put_number(info, function->size, 4);
	put_calls(translator, GO_NO_CALL);
	return true;
}

static bool put_unit(struct translator *translator, size_t first)
{
	struct go_table *table = translator->table;
	GString *info = translator->parts[PART_INFO];
	size_t start = info->len;

	put_number(info, 0, 4); /* the length */
	put_number(info, 4, 2); /* the version */
	put_number(info, translator->abbreviations, 4);
	put_number(info, table->memory->word_size, 1);
	put_number(info, ABBREV_UNIT, 1);
	g_string_append_len(info, GO_TABLE_PRODUCER, sizeof(GO_TABLE_PRODUCER));
	put_number(info, DW_LANG_Go, 1);
	put_number(info, 0, table->memory->word_size);
	put_number(info, translator->parts[PART_LINE]->len, 4);
	for (size_t i = first; i < MIN(first + FUNCTIONS_IN_UNIT, table->functions->len); i++)
		if (!put_function(translator, go_table_function(table, i)))
			return false;
	put_number(info, 0, 1);
	set_number(info, start, info->len - start - 4, 4);
	line_program_flush(&translator->lines, translator->parts[PART_LINE]);
	return go_table_spend(table, info->len - start);
}

static bool put_units(struct translator *translator)
{
	const struct go_table *table = translator->table;
	GString **parts = translator->parts;

	translator->abbreviations = parts[PART_ABBREV]->len;
	translator->names = parts[PART_STR]->len;
	g_string_append_len(parts[PART_ABBREV], (const char *)abbreviations, sizeof(abbreviations));
	g_string_append_len(parts[PART_STR], (const char *)table->names.start,
			    (gssize)table->names.size);
	g_string_append_c(parts[PART_STR], '\0');
	for (size_t i = 0; i < table->functions->len; i += FUNCTIONS_IN_UNIT)
		if (!put_unit(translator, i))
			return false;
	for (size_t i = 0; i < translator->flags->len; i++) {
		struct inline_flag flag = g_array_index(translator->flags, struct inline_flag, i);

		if (g_hash_table_contains(translator->inlined, flag.name))
			set_number(parts[PART_INFO], flag.at, DW_INL_inlined, 1);
	}
	return true;
}

GBytes *go_table_translate(struct go_table *table, Elf *base, Elf *program, GError **error)
{
	owned(go_body) body = go_body_new(table);
	owned(debug_file) file = debug_file_new(base, program);
	g_autoptr(GHashTable) inlined = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) flags = g_array_new(FALSE, FALSE, sizeof(struct inline_flag));
	g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(struct call_node));
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct call_range));
	struct translator translator = {
		table,		body,		file->parts,	 .inlined = inlined,
		.flags = flags, .nodes = nodes, .ranges = ranges};

	line_program_init(&translator.lines);

	bool is_whole = body && put_units(&translator);
	line_program_clear(&translator.lines);
	if (is_whole)
		return debug_file_bytes(file);
	refuse(error, ENODATA,
	       "has lines or inlined calls that cannot be read, so no inlined copy is seen");
	return NULL;
}

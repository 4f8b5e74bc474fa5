#include "resolver/symbol/go/line_program.h"

#include "resolver/symbol/go/debug_file.h"

#include <dwarf.h>

#define OPCODE_BASE (DW_LNS_fixed_advance_pc + 1)

static void put_unsigned(GString *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		g_string_append_c(out, (char)(number | 0x80));
	g_string_append_c(out, (char)number);
}

static void put_signed(GString *out, int64_t number)
{
	for (; number < -0x40 || number >= 0x40; number >>= 7)
		g_string_append_c(out, (char)(number | 0x80));
	g_string_append_c(out, (char)(number & 0x7f));
}

static void put_operation(GString *out, unsigned opcode, uint64_t operand)
{
	g_string_append_c(out, (char)opcode);
	put_unsigned(out, operand);
}

static void put_extended(GString *out, unsigned opcode, uint64_t operand, unsigned size)
{
	put_operation(out, 0, 1 + size);
	g_string_append_c(out, (char)opcode);
	put_number(out, operand, size);
}

void line_program_init(struct line_program *program)
{
	*program = (struct line_program){g_hash_table_new(NULL, NULL), g_string_new(NULL),
					 g_string_new(NULL)};
}

void line_program_clear(struct line_program *program)
{
	g_hash_table_unref(program->numbers);
	g_string_free(program->files, TRUE);
	g_string_free(program->code, TRUE);
}

unsigned line_program_file(struct line_program *program, struct go_table *table,
			   const struct go_function *function, int32_t file)
{
	gint64 key = (gint64)function->unit + file;
	unsigned number =
		GPOINTER_TO_UINT(g_hash_table_lookup(program->numbers, GSIZE_TO_POINTER(key)));

	if (number)
		return number;

	const char *name = go_table_file(table, function, file);
	if (!name || !*name)
		return 0;
	g_string_append_len(program->files, name, (gssize)strlen(name) + 1);
	put_number(program->files, 0, 3); /* no folder, time or size */
	number = g_hash_table_size(program->numbers) + 1;
	g_hash_table_insert(program->numbers, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(number));
	return number;
}

bool line_program_add(struct line_program *program, struct go_table *table,
		      const struct go_function *function, const struct go_body *body)
{
	struct go_row last = {.line = 1};
	GString *out = program->code;

	put_extended(out, DW_LNE_set_address, function->address, table->memory->word_size);
	for (size_t i = 0; i < body->rows->len; i++) {
		const struct go_row *row = go_body_row(body, i);

		if (!i || row->file != last.file) {
			unsigned file = line_program_file(program, table, function, row->file);

			if (!file)
				return false;
			put_operation(out, DW_LNS_set_file, file);
		}
		put_operation(out, DW_LNS_advance_pc, row->offset - last.offset);
		g_string_append_c(out, DW_LNS_advance_line);
		put_signed(out, (int64_t)row->line - last.line);
		g_string_append_c(out, DW_LNS_copy);
		last = *row;
	}
	put_operation(out, DW_LNS_advance_pc, function->size - last.offset);
	put_extended(out, DW_LNE_end_sequence, 0, 0);
	return true;
}

void line_program_flush(struct line_program *program, GString *out)
{
	static const uint8_t rules[] = {
		1,				     /* the size of an instruction */
		1,				     /* operations in each */
		1,				     /* every row is a statement */
		0, 1, OPCODE_BASE,		     /* special opcodes, which are not used */
		0, 1, 1,	   1, 1, 0, 0, 0, 1, /* the operands of the standard ones */
		0,				     /* no folders */
	};
	size_t header_size = sizeof(rules) + program->files->len + 1;

	put_number(out, 2 + 4 + header_size + program->code->len, 4);
	put_number(out, 4, 2);
	put_number(out, header_size, 4);
	g_string_append_len(out, (const char *)rules, sizeof(rules));
	g_string_append_len(out, program->files->str, (gssize)program->files->len + 1);
	g_string_append_len(out, program->code->str, (gssize)program->code->len);
	g_hash_table_remove_all(program->numbers);
	g_string_truncate(program->files, 0);
	g_string_truncate(program->code, 0);
}

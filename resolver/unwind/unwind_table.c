#include "resolver/unwind/unwind_table.h"

#include "arch/machines.h"

/* Followed by the rules and the rows. */
struct unwind_table {
	uint16_t elf_machine, elf_class;
	uint32_t rule_count, row_count;
};

static const struct unwind_rule *rules_of(const struct unwind_table *table)
{
	return (const struct unwind_rule *)(table + 1);
}

static const struct unwind_row *rows_of(const struct unwind_table *table)
{
	return (const struct unwind_row *)(rules_of(table) + table->rule_count);
}

GBytes *unwind_table_pack(const struct arch *arch, const GArray *rules, const GArray *rows)
{
	struct unwind_table table = {arch->elf_machine, arch->elf_class, rules->len, rows->len};
	size_t rules_size = rules->len * sizeof(struct unwind_rule);
	size_t rows_size = rows->len * sizeof(struct unwind_row);
	GByteArray *block = g_byte_array_sized_new(sizeof(table) + rules_size + rows_size);

	g_byte_array_append(block, (guint8 *)&table, sizeof(table));
	g_byte_array_append(block, (guint8 *)rules->data, rules_size);
	g_byte_array_append(block, (guint8 *)rows->data, rows_size);
	return g_byte_array_free_to_bytes(block);
}

static bool rule_is_sound(const struct unwind_rule *rule, const struct arch *arch)
{
	if (rule->kind == UNWIND_UNKNOWN || rule->kind == UNWIND_OUTERMOST)
		return true;
	for (unsigned i = 0; i < UNWOUND_REGISTERS; i++)
		if (rule->saved[i].kind >= SAVED_KINDS ||
		    arch_dwarf_register(arch, rule->saved[i].base) == NO_REGISTER)
			return false;
	return rule->kind < UNWIND_KINDS && rule->word_size == arch->word_size &&
	       arch_dwarf_register(arch, rule->cfa_base) != NO_REGISTER &&
	       rule->cfa_is_indirect <= 1 && rule->saved[UNWOUND_PC].kind != SAVED_NOWHERE &&
	       (rule->kind == UNWIND_SIGNAL || rule->saved[UNWOUND_LINK].kind == SAVED_NOWHERE);
}

static bool parts_are_sound(const struct unwind_table *table)
{
	const struct arch *arch = arch_for_elf(table->elf_machine, table->elf_class);
	const struct unwind_row *rows = rows_of(table);

	if (!arch)
		return false;
	for (size_t i = 0; i < table->rule_count; i++)
		if (!rule_is_sound(&rules_of(table)[i], arch))
			return false;
	for (size_t i = 0; i < table->row_count; i++)
		if (rows[i].rule >= table->rule_count ||
		    (i && rows[i].file_offset <= rows[i - 1].file_offset))
			return false;
	return true;
}

bool unwind_table_is_sound(GBytes *block)
{
	size_t size;
	const struct unwind_table *table = g_bytes_get_data(block, &size);

	return size >= sizeof(*table) &&
	       size == sizeof(*table) + table->rule_count * (uint64_t)sizeof(struct unwind_rule) +
			       table->row_count * (uint64_t)sizeof(struct unwind_row) &&
	       parts_are_sound(table);
}

const struct unwind_rule *unwind_table_rule(GBytes *block, uint64_t file_offset)
{
	static const struct unwind_rule unknown;
	size_t size;
	const struct unwind_table *table = g_bytes_get_data(block, &size);

	if (!size || file_offset > UINT32_MAX)
		return &unknown;

	const struct unwind_row *rows = rows_of(table);
	size_t low = 0;

	for (size_t high = table->row_count; low < high;) {
		size_t middle = (low + high) / 2;

		if (rows[middle].file_offset <= file_offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &rules_of(table)[rows[low - 1].rule] : &unknown;
}

#include "arch/common/operand.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

bool operand_parse(const struct arch *arch, const char *text, struct operand *operand)
{
	*operand =
		(struct operand){.base = NO_REGISTER, .index = {.number = NO_REGISTER, .bits = 64}};
	return arch->parse_operand(arch, text, operand);
}

bool operand_skip(const char **text, const char *expected)
{
	if (!g_str_has_prefix(*text, expected))
		return false;
	*text += strlen(expected);
	*text += strspn(*text, " ");
	return true;
}

bool operand_number(const char **text, int64_t *number)
{
	bool negative = **text == '-';
	const char *digits = *text + (negative || **text == '+');
	char *end;

	if (!g_ascii_isdigit(*digits))
		return false;
	errno = 0;
	uint64_t magnitude = g_ascii_strtoull(digits, &end, 0);
	if (errno)
		return false;
	*number = (int64_t)(negative ? -magnitude : magnitude);
	*text = end;
	return true;
}

bool operand_register(const struct arch *arch, const char **text, int *number)
{
	const char *start = *text + (**text == '%');
	size_t length = strspn(start, ALPHANUMERIC);
	g_autofree char *name = g_strndup(start, length);

	*number = arch_register_number(arch, name);
	if (*number == NO_REGISTER)
		return false;
	*text = start + length;
	return true;
}

int numbered_register(const char *name, const char *prefix, unsigned limit)
{
	guint64 number;

	if (g_str_has_prefix(name, prefix) &&
	    g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, limit - 1, &number, NULL))
		return (int)number;
	return NO_REGISTER;
}

/* Any sum of numbers and at most one symbol: "8+table", "table-4", "table@GOTOFF+8". */
static bool parse_displacement(const char **text, struct operand *operand)
{
	while (**text && **text != '(') {
		int64_t number;

		if (operand_number(text, &number)) {
			operand->number = (int64_t)((uint64_t)operand->number + (uint64_t)number);
			continue;
		}
		operand_skip(text, "+");
		size_t length = strspn(*text, ALPHANUMERIC "_.");
		if (!length || length >= sizeof(operand->symbol) || operand->symbol[0])
			return false;
		memcpy(operand->symbol, *text, length);
		*text += length;
		operand->is_from_got = operand_skip(text, "@GOTOFF");
	}
	return true;
}

/* What follows the comma in "(%rax,%rdx,4)". */
static bool parse_index(const struct arch *arch, const char **text, struct operand_index *index)
{
	int64_t scale = 1;

	if (!operand_register(arch, text, &index->number) ||
	    (operand_skip(text, ",") && !operand_number(text, &scale)))
		return false;
	while (index->shift < 3 && scale != 1 << index->shift)
		index->shift++;
	return scale == 1 << index->shift;
}

bool operand_parse_x86(const struct arch *arch, const char *text, struct operand *operand)
{
	if (*text == '%') {
		operand->shift = strlen(text) == 3 && text[2] == 'h' ? 8 : 0;
		return operand_register(arch, &text, &operand->base) && !*text;
	}
	operand->in_memory = !operand_skip(&text, "$");
	if (!*text || !parse_displacement(&text, operand))
		return false;
	if (!*text)
		return true;
	if (strcmp(text, "(%rip)") == 0)
		return operand->in_memory && operand->symbol[0];
	if (!operand->in_memory || !operand_skip(&text, "(") ||
	    (*text != ',' && !operand_register(arch, &text, &operand->base)))
		return false;
	return (!operand_skip(&text, ",") || parse_index(arch, &text, &operand->index)) &&
	       strcmp(text, ")") == 0;
}

#include "fs/event/in_words.h"

#include "fs/event/address_text.h"
#include "fs/event/errno_names.h"
#include "fs/event/hex_text.h"
#include "resolver/common/name.h"

static const struct enumerator *flag_at(const struct field *field, unsigned index)
{
	return &g_array_index(field->enumerators, struct enumerator, index);
}

/* `taken` has the bits that earlier names stand for. */
static bool flag_applies(const struct enumerator *flag, uint64_t number, uint64_t taken)
{
	uint64_t bits = enumerator_bits(flag);

	return !(taken & bits) && (number & bits) == (uint64_t)flag->value;
}

/* Each name comes after a `|`, which in JSON takes the place of its opening quote. */
static char *put_flag(char *out, const char *name, enum encoding encoding)
{
	char *end = encoding == ENCODING_JSON ? print_string(out, name, strlen(name), encoding) - 1
					      : name_escape_into(out + 1, name, strlen(name));

	*out = '|';
	return end;
}

static char *put_flags(char *out, const struct field_value *value, enum encoding encoding)
{
	char *end = out;
	uint64_t taken = 0;

	for (unsigned i = 0; i < value->field->enumerators->len; i++) {
		const struct enumerator *flag = flag_at(value->field, i);

		if (flag_applies(flag, value->number, taken)) {
			end = put_flag(end, flag->name, encoding);
			taken |= enumerator_bits(flag);
		}
	}
	if (value->number & ~taken)
		end = print_hex(print_literal(end, "|"), value->number & ~taken);
	if (end == out)
		end = print_literal(end, "|0");
	if (encoding == ENCODING_TEXT) {
		memmove(out, out + 1, end - out - 1);
		return end - 1;
	}
	*out = '"';
	return print_literal(end, "\"");
}

static char *put_error(char *out, int64_t number, enum encoding encoding)
{
	const char *name = errno_name((int)-number);

	if (!name)
		return print_signed(out, number);
	if (encoding == ENCODING_TEXT)
		return stpcpy(print_literal(out, "-"), name);
	return print_literal(stpcpy(print_literal(out, "\"-"), name), "\"");
}

/* It is marked as cut in the way that a string is. */
static char *put_bytes(char *out, const struct field_value *value, enum encoding encoding)
{
	out = print_hex_bytes(print_literal(out, "\""), value->text);
	return stpcpy(out, !value->is_cut ? "\"" : encoding == ENCODING_JSON ? "...\"" : "\"...");
}

char *format_in_words(char *out, const struct field_value *value, enum encoding encoding)
{
	char buffer[INET_TEXT_SIZE];

	if (value->field->style == STYLE_ERRNO)
		return put_error(out, (int64_t)value->number, encoding);
	if (value->field->style == STYLE_FLAGS)
		return put_flags(out, value, encoding);
	if (value->field->style == STYLE_BYTES)
		return put_bytes(out, value, encoding);

	struct text text = address_text(value, buffer);
	if (encoding == ENCODING_JSON || text.bytes != buffer)
		return print_string(out, text.bytes, text.length, encoding);
	return mempcpy(out, text.bytes, text.length);
}

G_GNUC_NO_INLINE char *in_words_text(const struct field_value *value)
{
	if (value->field->style == STYLE_BYTES) {
		char *text = g_malloc(HEX_TEXT_PER_BYTE * value->text.length + 1);

		*print_hex_bytes(text, value->text) = '\0';
		return text;
	}
	if (field_is_network_address(value->field)) {
		char buffer[INET_TEXT_SIZE];
		struct text text = address_text(value, buffer);

		return g_strndup(text.bytes, text.length);
	}

	char *text = g_malloc(PRINT_NUMBER_BOUND + PRINT_OVERRUN + field_style_bound(value->field));
	*format_in_words(text, value, ENCODING_TEXT) = '\0';
	return text;
}

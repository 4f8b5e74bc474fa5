#include "fs/filter/whole_compare.h"

#include "fs/event/format.h"
#include "fs/event/whole_text.h"
#include "fs/filter/glob_text.h"

static bool is_negation(enum test_kind kind)
{
	return kind == TEST_UNEQUAL || kind == TEST_MISMATCH;
}

static enum verdict verdict_if(enum test_kind kind, bool fits)
{
	return fits != is_negation(kind) ? VERDICT_YES : VERDICT_NO;
}

static bool text_fits(enum test_kind kind, const char *text, const struct filter_operand *operand)
{
	size_t length = strlen(text);

	if (test_takes_glob(kind))
		return glob_matches((struct text){operand->text, operand->length},
				    (struct text){text, length});
	return length == operand->length && memcmp(text, operand->text, length) == 0;
}

static enum verdict glob_verdict(enum test_kind kind, const char *opening,
				 const struct filter_operand *glob)
{
	size_t literal = strcspn(glob->text, "*?[\\");

	if (strncmp(glob->text, opening, MIN(literal, strlen(opening))) != 0)
		return verdict_if(kind, false);
	if (literal <= strlen(opening) && literal + 1 == glob->length && glob->text[literal] == '*')
		return verdict_if(kind, true);
	return VERDICT_OPEN;
}

enum verdict whole_verdict(enum test_kind kind, const struct field_value *whole,
			   const struct filter_operand *operand)
{
	if (operand->kind != OPERAND_TEXT || (kind >= TEST_LESS && kind <= TEST_BITS))
		return verdict_if(kind, false);
	if (operand->is_variant)
		return verdict_if(kind, g_strcmp0(field_value_name(whole), operand->text) == 0);

	bool is_all;
	g_autofree char *opening = whole_opening(whole, &is_all);
	if (is_all)
		return verdict_if(kind, text_fits(kind, opening, operand));
	if (test_takes_glob(kind))
		return glob_verdict(kind, opening, operand);
	return g_str_has_prefix(operand->text, opening) ? VERDICT_OPEN : verdict_if(kind, false);
}

static char *text_of(const struct field_value *value)
{
	char *text = g_malloc(format_value_bound(value));

	*format_value(text, value, ENCODING_TEXT) = '\0';
	return text;
}

/* What is `?` in it may be what the operand has there, so it is not known to differ. */
G_GNUC_NO_INLINE bool whole_compare(enum test_kind kind, const struct field_value *whole,
				    const struct filter_operand *operand)
{
	enum verdict verdict = whole_verdict(kind, whole, operand);

	if (verdict != VERDICT_OPEN)
		return verdict == VERDICT_YES;

	g_autofree char *text = text_of(whole);
	bool fits = text_fits(kind, text, operand);
	return is_negation(kind) ? !fits && whole_status(whole) != VALUE_FAULTED : fits;
}

G_GNUC_NO_INLINE bool wholes_compare(enum test_kind kind, const struct field_value *one,
				     const struct field_value *other)
{
	if (!field_is_whole(one->field) || !field_is_whole(other->field) ||
	    g_strcmp0(field_value_name(one), field_value_name(other)) != 0)
		return kind == TEST_UNEQUAL;

	enum value_status statuses[] = {whole_status(one), whole_status(other)};
	enum value_status status = MAX(statuses[0], statuses[1]);
	if (status == VALUE_FAULTED || (kind != TEST_EQUAL && kind != TEST_UNEQUAL))
		return false;

	g_autofree char *left = text_of(one);
	g_autofree char *right = text_of(other);
	return (status == VALUE_WHOLE && strcmp(left, right) == 0) == (kind == TEST_EQUAL);
}

/* Judges an event by a filter. This defines the language's meaning, whatever the kernel does. */
#include "fs/filter/filter.h"

#include "fs/event/in_words.h"
#include "fs/event/string_list_text.h"
#include "fs/event/whole_text.h"
#include "fs/filter/glob_text.h"
#include "fs/filter/whole_compare.h"

#include <math.h>

struct filter *filter_new(enum test_kind kind, struct filter *left, struct filter *right)
{
	struct filter *filter = g_new0(struct filter, 1);

	*filter = (struct filter){.kind = kind, .left = left, .right = right};
	return filter;
}

void filter_free(struct filter *filter)
{
	g_clear_pointer(&filter->left, filter_free);
	g_clear_pointer(&filter->right, filter_free);
	g_free(filter->operand.text);
	g_free(filter);
}

static bool holds(enum test_kind kind, int order)
{
	switch (kind) {
	case TEST_EQUAL:
		return order == 0;
	case TEST_UNEQUAL:
		return order != 0;
	case TEST_LESS:
		return order < 0;
	case TEST_AT_MOST:
		return order <= 0;
	case TEST_GREATER:
		return order > 0;
	case TEST_AT_LEAST:
		return order >= 0;
	default:
		return false;
	}
}

/* For text that the daemon has made of the value. */
static bool made_text_fits(const char *text, const struct field_value *value, bool is_glob,
			   const struct filter_operand *operand)
{
	if (is_glob)
		return glob_matches((struct text){operand->text, operand->length},
				    (struct text){text, strlen(text)});
	return !value->is_cut && strlen(text) == operand->length &&
	       memcmp(text, operand->text, operand->length) == 0;
}

/* As a command line, or as it is printed if the operand begins so. */
static bool string_list_fits(const struct field_value *list, bool is_glob,
			     const struct filter_operand *operand)
{
	g_autofree char *joined = string_list_joined(list);
	g_autofree char *printed =
		operand->length && *operand->text == '{' ? string_list_text(list) : NULL;

	return made_text_fits(joined, list, is_glob, operand) ||
	       (printed && made_text_fits(printed, list, is_glob, operand));
}

/* With its offset, or as the function alone. */
static bool address_fits(const struct field_value *address, bool is_glob,
			 const struct filter_operand *operand)
{
	const char *name = field_value_name(address);
	g_autofree char *function = name ? g_strndup(name, strrchr(name, '+') - name) : NULL;

	return name && (made_text_fits(name, address, is_glob, operand) ||
			made_text_fits(function, address, is_glob, operand));
}

G_GNUC_NO_INLINE static bool compare_two_ways(enum test_kind kind, const struct field_value *value,
					      const struct filter_operand *operand)
{
	bool is_glob = test_takes_glob(kind);
	bool fits = value->kind == FIELD_STRING ? string_list_fits(value, is_glob, operand)
						: address_fits(value, is_glob, operand);

	return fits ? kind == TEST_EQUAL || kind == TEST_MATCH
		    : kind == TEST_UNEQUAL || kind == TEST_MISMATCH;
}

static bool compare_text(enum test_kind kind, const struct field_value *value,
			 const struct filter_operand *operand)
{
	bool is_glob = test_takes_glob(kind);
	bool is_as_recorded = value->kind == FIELD_STRING && !is_glob;
	g_autofree char *words =
		!is_as_recorded && field_value_is_in_words(value) ? in_words_text(value) : NULL;
	struct text text = value->text;

	if (words || value->kind != FIELD_STRING) {
		text.bytes = words ?: field_value_name(value);
		if (!text.bytes)
			return kind == TEST_UNEQUAL || kind == TEST_MISMATCH;
		text.length = strlen(text.bytes);
	}
	if (is_glob)
		return glob_matches((struct text){operand->text, operand->length}, text) ==
		       (kind == TEST_MATCH);
	return (kind == TEST_EQUAL || kind == TEST_UNEQUAL) &&
	       holds(kind, value->is_cut || text.length != operand->length ||
				   memcmp(text.bytes, operand->text, text.length) != 0);
}

static struct filter_operand as_operand(const struct field_value *value)
{
	struct filter_operand operand = {.kind = OPERAND_NUMBER,
					 .is_whole = value->kind != FIELD_FLOAT};

	if (value->kind == FIELD_STRING)
		return (struct filter_operand){.kind = OPERAND_TEXT,
					       .text = (char *)value->text.bytes,
					       .length = value->text.length};
	if (value->kind == FIELD_BOOL)
		operand.integer = value->number != 0;
	else if (field_value_is_signed(value) || field_value_is_error(value))
		operand.integer = (int64_t)value->number;
	else
		operand.integer = value->number;
	operand.real = operand.is_whole ? (double)operand.integer : field_value_as_double(value);
	return operand;
}

static bool is_comparable(const struct field_value *value)
{
	return value->kind != FIELD_UNKNOWN && !value->is_array;
}

bool filter_compare(enum test_kind kind, const struct field_value *value,
		    const struct filter_operand *operand)
{
	if (!is_comparable(value))
		return false;
	if (field_is_whole(value->field))
		return whole_compare(kind, value, operand);
	if (operand->kind == OPERAND_TEXT)
		return field_has_style(value->field, STYLE_STRINGS) ||
				       field_has_style(value->field, STYLE_SYMSTR)
			       ? compare_two_ways(kind, value, operand)
			       : compare_text(kind, value, operand);
	if (operand->kind == OPERAND_IP)
		return field_value_is_in_network(value, &operand->prefix) == (kind == TEST_EQUAL);

	struct filter_operand left = as_operand(value);
	if (left.kind != OPERAND_NUMBER)
		return false;
	if (operand->mask)
		return left.is_whole &&
		       ((uint64_t)left.integer & operand->mask) == (uint64_t)operand->integer;
	if (left.is_whole && operand->is_whole)
		return kind == TEST_BITS ? (left.integer & operand->integer) != 0
					 : holds(kind, (left.integer > operand->integer) -
							       (left.integer < operand->integer));

	/* 0.1 means the nearest number that the field can hold. */
	bool is_single = !left.is_whole && value->field->size == sizeof(float);
	double right = is_single ? (float)operand->real : operand->real;
	if (isnan(left.real) || isnan(right))
		return kind == TEST_UNEQUAL;
	return holds(kind, (left.real > right) - (left.real < right));
}

bool filter_passes(const struct filter *filter, const struct event *event)
{
	struct field_value left, right;

	if (filter->kind == TEST_AND)
		return filter_passes(filter->left, event) && filter_passes(filter->right, event);
	if (filter->kind == TEST_OR)
		return filter_passes(filter->left, event) || filter_passes(filter->right, event);
	if (filter->kind == TEST_NOT)
		return !filter_passes(filter->left, event);

	event_select(event, &filter->field, &left);
	while (whole_unwrap(&left))
		if (filter->operand.is_variant && !field_is_whole(left.field))
			return filter->kind == TEST_UNEQUAL;
	if (filter->operand.kind != OPERAND_FIELD)
		return filter_compare(filter->kind, &left, &filter->operand);
	event_select(event, &filter->operand.field, &right);
	while (whole_unwrap(&right))
		continue;
	if (!is_comparable(&left) || !is_comparable(&right) || left.is_partial || right.is_partial)
		return false;
	if (field_is_whole(left.field) || field_is_whole(right.field))
		return wholes_compare(filter->kind, &left, &right);

	g_autofree char *joined =
		field_has_style(right.field, STYLE_STRINGS) ? string_list_joined(&right) : NULL;
	if (joined)
		right.text = (struct text){joined, strlen(joined)};

	struct filter_operand other = as_operand(&right);
	return filter_compare(filter->kind, &left, &other);
}

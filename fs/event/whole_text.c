/*
 *   text                  JSON
 *   None                  "None"
 *   Some(5)               {"Some":5}
 *   Pair(1,2)             {"Pair":[1,2]}
 *   Move{x=1,y=2}         {"Move":{"x":1,"y":2}}
 *   {"a","b"}...          ["a","b","..."]
 */
#include "fs/event/whole_text.h"

#include "resolver/common/name.h"

struct writer {
	const struct field_value *whole;
	enum encoding encoding;
	value_formatter *put_part;
};

/* The first from `part` on that applies, or NULL. */
static const struct field_layout *applying(const struct field_value *whole,
					   const struct field_layout *part)
{
	while (part && !part_applies(whole->field, part->field, whole->number))
		part = part->next_part;
	return part;
}

static char *put_one(char *out, const struct writer *writer, const struct field_layout *part)
{
	struct field_value value;

	field_value_decode(&value, &writer->whole->hit, part);
	return writer->put_part(out, &value, writer->encoding);
}

static char *put_label(char *out, const char *label, enum encoding encoding)
{
	if (encoding == ENCODING_TEXT)
		return print_literal(stpcpy(out, label), "=");
	return print_literal(stpcpy(print_literal(out, "\""), label), "\":");
}

static const char *brackets_of(enum field_shape shape, enum encoding encoding)
{
	if (shape == SHAPE_STRUCT)
		return "{}";
	return encoding == ENCODING_JSON ? "[]" : shape == SHAPE_LIST ? "{}" : "()";
}

static enum field_shape shape_of_data(const struct field_layout *first)
{
	return first && first->field->label ? SHAPE_STRUCT : SHAPE_TUPLE;
}

static char *put_parts(char *out, const struct writer *writer, const struct field_layout *first,
		       enum field_shape shape)
{
	const char *brackets = brackets_of(shape, writer->encoding);

	*out++ = brackets[0];
	for (const struct field_layout *part = first; part;
	     part = applying(writer->whole, part->next_part)) {
		if (part != first)
			*out++ = ',';
		if (shape == SHAPE_STRUCT)
			out = put_label(out, part->field->label ?: "_", writer->encoding);
		out = put_one(out, writer, part);
	}
	*out++ = brackets[1];
	return out;
}

static char *put_list(char *out, const struct writer *writer, const struct field_layout *first)
{
	out = put_parts(out, writer, first, SHAPE_LIST);
	if (writer->whole->number <= writer->whole->layout->part_count)
		return out;
	if (writer->encoding == ENCODING_TEXT)
		return print_literal(out, "...");
	return stpcpy(out - 1, first ? ",\"...\"]" : "\"...\"]");
}

static char *put_variant(char *out, const struct writer *writer, const struct field_layout *first)
{
	const char *name = field_value_name(writer->whole);
	enum field_shape shape = shape_of_data(first);

	if (!name)
		return first ? put_one(out, writer, first)
			     : writer->put_part(out, &(struct field_value){0}, writer->encoding);
	if (writer->encoding == ENCODING_TEXT) {
		out = name_escape_into(out, name, strlen(name));
		return first ? put_parts(out, writer, first, shape) : out;
	}
	if (!first)
		return print_string(out, name, strlen(name), ENCODING_JSON);
	out = print_string(print_literal(out, "{"), name, strlen(name), ENCODING_JSON);
	*out++ = ':';
	if (shape == SHAPE_TUPLE && !applying(writer->whole, first->next_part))
		out = put_one(out, writer, first);
	else
		out = put_parts(out, writer, first, shape);
	return print_literal(out, "}");
}

char *format_whole(char *out, const struct field_value *whole, enum encoding encoding,
		   value_formatter *put_part)
{
	struct writer writer = {whole, encoding, put_part};
	const struct field_layout *first = applying(whole, whole->layout->first_part);

	if (whole->field->shape == SHAPE_VARIANT)
		return put_variant(out, &writer, first);
	if (whole->field->shape == SHAPE_LIST)
		return put_list(out, &writer, first);
	return put_parts(out, &writer, first, whole->field->shape);
}

bool whole_unwrap(struct field_value *value)
{
	if (value->kind == FIELD_UNKNOWN || !value->field || value->field->shape != SHAPE_VARIANT ||
	    field_value_name(value))
		return false;

	const struct field_layout *part = applying(value, value->layout->first_part);
	struct hit hit = value->hit;
	if (part)
		field_value_decode(value, &hit, part);
	else
		value->kind = FIELD_UNKNOWN;
	return part;
}

char *whole_opening(const struct field_value *whole, bool *is_all)
{
	const struct field_layout *first = applying(whole, whole->layout->first_part);
	const char *name = field_value_name(whole) ?: "";
	enum field_shape shape = whole->field->shape;
	char *opening = g_malloc0(PRINT_BYTE_BOUND * strlen(name) + sizeof("("));
	char *end = name_escape_into(opening, name, strlen(name));

	*is_all = shape == SHAPE_VARIANT && !first;
	if (!*is_all)
		*end = *brackets_of(shape == SHAPE_VARIANT ? shape_of_data(first) : shape,
				    ENCODING_TEXT);
	return opening;
}

enum value_status whole_status(const struct field_value *value)
{
	if (value->kind == FIELD_UNKNOWN)
		return VALUE_FAULTED;

	const struct field_layout *part = applying(value, value->layout->first_part);
	if (value->field->shape == SHAPE_VARIANT && !part && !field_value_name(value))
		return VALUE_FAULTED;

	bool is_cut = value->is_cut || (value->field->shape == SHAPE_LIST &&
					value->number > value->layout->part_count);
	enum value_status worst = is_cut ? VALUE_CUT : VALUE_WHOLE;
	for (; part; part = applying(value, part->next_part)) {
		struct field_value inner;

		field_value_decode(&inner, &value->hit, part);

		enum value_status status = whole_status(&inner);
		worst = MAX(worst, status);
	}
	return worst;
}

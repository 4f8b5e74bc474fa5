/*
 * An array, a struct, a tracepoint's field and a standard string or sequence know their size, and
 * nothing past it is read. Behind a pointer, only the brackets say where the bytes end.
 */
#include "resolver/value/field/buffer_field.h"

#include "resolver/value/field/standard_fields.h"

/*
 * A function that returns an int leaves the rest of the register as it likes, so -1 can look like
 * four billion. No length is lost that could have been shown whole.
 */
#define UNTYPED_LENGTH_END (UINT64_C(1) << 31)

static const struct term *provided(const struct term *term, const struct term *condition)
{
	return term_operate(OPERATION_PROVIDED, term, condition);
}

static const struct term *read_length(const struct value *length)
{
	const struct term *number = value_read(length);

	if (length->is_raw)
		number = provided(number, term_with(OPERATION_LESS, number, UNTYPED_LENGTH_END));
	for (const struct guard *guard = length->guards; guard; guard = guard->next)
		if (guard->is_condition)
			number = provided(number, guard->pointer);
	return number;
}

/* An array of no or one element stands for what follows its struct, and has no size of its own. */
static uint64_t own_size(const struct value *value)
{
	bool is_sized = value->type.kind == TYPE_STRUCT ||
			(value->type.kind == TYPE_ARRAY && value->type.count > 1);

	return is_sized ? value->type.size : 0;
}

/* It stays negative if the one that is wanted is. */
static const struct term *shorter(const struct term *own, const struct term *wanted)
{
	if (wanted->kind != TERM_CONSTANT || (int64_t)wanted->number < 0)
		own = provided(own, term_with(OPERATION_LESS, wanted, INT64_MAX));
	return term_operate(OPERATION_MINIMUM, own, wanted);
}

/* Sets the length, unless the bytes end at a NUL, and the field's limit. */
static bool measure_memory(struct field *field, struct field_source *source,
			   const struct value *value, const struct cast *cast, GError **error)
{
	uint64_t size = own_size(value);

	field->limit = MIN(size, INT32_MAX);
	if (cast->length)
		return true;
	if (cast->kind != CAST_BYTES) {
		field->limit = size ? MIN(field->limit, cast->limit) : cast->limit;
		source->length = NULL;
		return true;
	}
	if (!cast->limit && !size && source->address->kind == TERM_FIELD) {
		source->length = term_field_size(value_arena(value), source->address->text);
		return true;
	}
	if (size && cast->limit > size)
		return refuse(error, EINVAL,
			      "it has only %" G_GUINT64_FORMAT
			      " bytes; write :bytes without a length",
			      size);
	source->length = term_constant(value_arena(value), cast->limit ?: size);
	return cast->limit || size ||
	       refuse(error, EINVAL,
		      "nothing says how many bytes it has; write :bytes[16] or :bytes[count]");
}

static bool is_in_memory(const struct field_builder *builder, const struct value *value,
			 const struct cast *cast)
{
	return value->type.kind == TYPE_ARRAY || value_is_address(builder, value) ||
	       (value->type.kind == TYPE_STRUCT && cast->kind == CAST_BYTES);
}

bool add_buffer_field(struct field_builder *builder, const char *name, struct value value,
		      const struct cast *cast, const struct value *length, GError **error)
{
	owned(field) field = field_new(name, FIELD_STRING);
	const struct term *wanted =
		cast->limit ? term_constant(value_arena(&value), cast->limit) : NULL;
	struct field_source source;

	if (cast->length && !length)
		return false;
	if (cast->length)
		wanted = read_length(length);
	if (standard_bytes(&value, &source)) {
		source.length = wanted ? shorter(source.length, wanted) : source.length;
	} else {
		if (!is_in_memory(builder, &value, cast))
			return false;
		source = value_contents(&value);
		source.length = wanted;
		if (!measure_memory(field, &source, &value, cast, error))
			return false;
	}

	/* A probe takes room for the most that it can record. */
	if (wanted && wanted->kind == TERM_CONSTANT && wanted->number <= INT32_MAX)
		field->limit = MIN(field->limit ?: INT32_MAX, MAX(wanted->number, 1));
	field->is_buffer = true;
	field->style = cast->kind == CAST_BYTES ? STYLE_BYTES : STYLE_PLAIN;
	source.in_user_memory |= cast->kind == CAST_USER_STRING;
	field_build(builder, g_steal_pointer(&field), &value, source);
	return true;
}

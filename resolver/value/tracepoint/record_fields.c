#include "resolver/value/tracepoint/record_fields.h"

#include "arch/machines.h"
#include "resolver/common/refusal.h"
#include "resolver/value/field/value_fields.h"
#include "resolver/value/tracepoint/record_type.h"

static struct field *new_number(const char *name, const struct type *type, const struct cast *cast)
{
	enum field_kind kind = type->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;

	if (cast)
		kind = cast_field_kind(cast);
	else if (type->kind != TYPE_INTEGER)
		kind = type->kind == TYPE_BOOL ? FIELD_BOOL : FIELD_HEX;

	struct field *field = field_new(name, kind);
	field->size = cast && cast->size ? cast->size : type->size;
	field->is_signed = kind == FIELD_SIGNED;
	return field;
}

static bool is_fixed_array(const struct tep_format_field *source)
{
	return (source->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) ==
		       TEP_FIELD_IS_ARRAY &&
	       (unsigned)source->size >= source->elementsize && source->size <= UINT16_MAX;
}

struct field *recorded_number(struct site *site, const char *name,
			      const struct tep_format_field *source, const struct type *type)
{
	owned(arena) arena = arena_new();
	const struct term *number = term_load(term_field(arena, source->name), type->size, false);
	struct field *field = new_number(name, type, NULL);

	field->number = term_to_formula(term_extend(number, 8 * type->size, type->is_signed), site);
	return field;
}

void add_recorded(struct site *site, const char *name, const struct tep_format_field *source)
{
	owned(arena) arena = arena_new();
	const struct term *address = term_field(arena, source->name);
	struct type type = record_number_type(source);
	struct field *field;

	if (record_is_text(source)) {
		field = field_new(name, FIELD_STRING);
		field->address = term_to_formula(address, site);
		field->limit = source->flags & TEP_FIELD_IS_DYNAMIC ? 0 : source->size;
	} else if (type.size && !(source->flags & TEP_FIELD_IS_ARRAY)) {
		field = recorded_number(site, name, source, &type);
	} else if (type.size && is_fixed_array(source)) {
		field = new_number(name, &type, NULL);
		field->address = term_to_formula(address, site);
		field->count = source->size / type.size;
	} else {
		field_add_unknown(site, name,
				  "it is neither a number, a string nor an array of fixed length");
		return;
	}
	field_add(site, field);
}

bool cast_is_of_elements(const struct tep_format_field *source, const struct cast *cast)
{
	return source->flags & TEP_FIELD_IS_ARRAY && cast->kind != CAST_NONE &&
	       cast->kind <= CAST_SYMBOL && !cast->length;
}

/* The size of the cast's elements, or 0 if it does not fit. */
static unsigned element_size(const struct tep_format_field *source, const struct cast *cast)
{
	struct pc_context context = {.arch = arch_running()};
	struct type array = record_type(&context, source);

	if (cast->kind == CAST_BITS)
		return 0;
	if (source->flags & TEP_FIELD_IS_DYNAMIC)
		return cast->size ?: type_next(&array).size;

	unsigned size = cast->size ?: record_number_type(source).size;
	return size * MAX(cast->count, 1) <= (unsigned)source->size && source->size <= UINT16_MAX
		       ? size
		       : 0;
}

bool add_recorded_elements(struct site *site, const char *name,
			   const struct tep_format_field *source, const struct cast *cast,
			   GError **error)
{
	owned(arena) arena = arena_new();
	struct type type = type_integer(element_size(source, cast), false);

	if (!type.size)
		return refuse(error, EINVAL, "that cast does not fit the type %s; drop it",
			      source->type);

	struct field *field = new_number(name, &type, cast);
	field->address = term_to_formula(term_field(arena, source->name), site);
	field->count = cast->count ?: source->size / type.size;
	if (source->flags & TEP_FIELD_IS_DYNAMIC && !cast->count) {
		field->count = ARGS_MAX_ELEMENTS;
		field->length =
			term_to_formula(term_with(OPERATION_DIVIDE,
						  term_field_size(arena, source->name), type.size),
					site);
	}
	field_add(site, field);
	return true;
}

bool cast_is_of_all_bytes(const struct tep_format_field *source, const struct cast *cast)
{
	return source->flags & TEP_FIELD_IS_DYNAMIC && cast->kind == CAST_BYTES && !cast->limit &&
	       !cast->length;
}

void add_recorded_bytes(struct site *site, const char *name, const struct tep_format_field *source)
{
	owned(arena) arena = arena_new();
	struct field *field = field_new(name, FIELD_STRING);

	field->style = STYLE_BYTES;
	field->is_buffer = true;
	field->address = term_to_formula(term_field(arena, source->name), site);
	field->length = term_to_formula(term_field_size(arena, source->name), site);
	field_add(site, field);
}

/*
 * An event is a flat list of numbers, strings and arrays of numbers, but a value can have any type.
 * This decides which fields stand for it. A `const char *` is a string, and a pointer to a function
 * is a symbol. A standard type is shown by what it holds. Any other small struct is flattened to
 * one field for each member, as `point.x` and `point.y`. A cast overrides the type.
 */
#include "resolver/value/field/value_fields.h"

#include "resolver/plan/parts.h"
#include "resolver/value/field/buffer_field.h"
#include "resolver/value/field/field_builder.h"
#include "resolver/value/field/network_fields.h"
#include "resolver/value/field/path_field.h"
#include "resolver/value/field/pointer_fields.h"
#include "resolver/value/field/standard_fields.h"
#include "resolver/value/field/variant_field.h"
#include "resolver/value/field/whole.h"
#include "resolver/value/field/word_fields.h"
#include "resolver/value/location/members.h"
#include "resolver/value/standard/referent.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/type_text.h"
#include "resolver/value/type/variant_part.h"

#include <string.h>

/* A struct with more than this in it is not flattened. */
#define MAX_LEAVES 24

/* A sequence takes its room in an event however short it is, and should leave some to others. */
#define MAX_SEQUENCE_BYTES 256

static enum field_kind natural_kind(const struct type *type)
{
	switch (type->kind) {
	case TYPE_INTEGER:
		return type->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
	case TYPE_BOOL:
		return FIELD_BOOL;
	case TYPE_FLOAT:
		return type->size == 4 || type->size == 8 ? FIELD_FLOAT : FIELD_UNKNOWN;
	case TYPE_ENUM:
		return FIELD_ENUM;
	case TYPE_POINTER:
		return type_resolve(type_next(type)).kind == TYPE_FUNCTION ? FIELD_SYMBOL
									   : FIELD_HEX;
	default:
		return FIELD_UNKNOWN;
	}
}

static bool is_number(const struct type *type)
{
	return natural_kind(type) != FIELD_UNKNOWN && type->size && type->size <= 8 &&
	       !(type->size & (type->size - 1));
}

static struct field *natural_field(const char *name, const struct type *type)
{
	struct field *field = field_new(name, natural_kind(type));

	field->size = type->size;
	field->is_signed = type->is_signed;
	if (type->kind == TYPE_ENUM)
		field->enumerators = type_enumerators(type);
	return field;
}

static unsigned bits_of(const struct value *value)
{
	return value->bit_size ?: 8 * MIN(value->type.size, 8);
}

static void add_number(struct field_builder *builder, const char *name, const struct value *value)
{
	const struct term *number = value_read(value);

	/* Past the lowest bit, a bool that was computed may hold anything. */
	if (value->type.kind == TYPE_BOOL && term_extension(number) &&
	    number->left->kind == TERM_OPERATION)
		number = term_extend(number, 1, false);
	field_build(builder, natural_field(name, &value->type), value,
		    (struct field_source){
			    .number = term_extend(number, bits_of(value), value->type.is_signed)});
}

static void add_elements(struct field_builder *builder, struct field *field, struct value value,
			 unsigned count)
{
	struct field_source source = value_contents(&value);
	struct guard guard = {.pointer = source.address, .next = value.guards};

	if (value.type.kind != TYPE_ARRAY && value.type.kind != TYPE_STRUCT)
		value.guards = &guard;
	field->count = count;
	field_build(builder, field, &value, source);
}

static void add_string(struct field_builder *builder, const char *name, const struct value *value,
		       bool in_user_memory)
{
	struct field *field = field_new(name, FIELD_STRING);
	struct field_source source = value_contents(value);

	source.in_user_memory |= in_user_memory;
	if (value->type.kind == TYPE_ARRAY && value->type.count > 1)
		field->limit = MIN(value->type.size, UINT32_MAX);
	field_build(builder, field, value, source);
}

struct flattener {
	struct field_builder *builder;
	unsigned parts; /* visited so far, which bounds the work on a corrupt type */
	unsigned first_field;
	bool keeps_boxes; /* as addresses */
};

static void add_typed(struct flattener *flattener, const char *name, struct value value);

static void add_default(struct field_builder *builder, const char *name, const struct value *value);

/* Within a whole nothing is flattened. */
static bool is_too_large(const struct flattener *flattener)
{
	const GPtrArray *fields = flattener->builder->site->fields;
	unsigned leaves = 0;

	for (unsigned i = flattener->first_field; i < fields->len; i = parts_end(fields, i))
		leaves++;
	return !flattener->builder->nesting &&
	       (flattener->parts > 4 * MAX_LEAVES || leaves > MAX_LEAVES);
}

static void add_array(struct flattener *flattener, const char *name, const struct value *value)
{
	struct field_builder *builder = flattener->builder;
	struct type element = type_complete(type_next(&value->type));
	uint64_t count = value->type.count;
	bool in_memory = value_contents(value).address->kind != TERM_UNKNOWN;

	if (type_is_char(&element) && (in_memory || !count || count > 8)) {
		add_string(builder, name, value, false);
	} else if (!count || count > ARGS_MAX_ELEMENTS) {
		field_add_unknown(
			builder->site, name,
			"it has no length, or over 64 elements; index it, or cast it as in "
			":u8[64]");
	} else if (is_number(&element) && (in_memory || !location_is_known(value->location))) {
		add_elements(builder, natural_field(name, &element), *value, count);
	} else if (builder->nesting) {
		add_list_field(builder, name, value, value,
			       term_constant(value_arena(value), count), add_default);
	} else {
		for (unsigned i = 0; i < count && !is_too_large(flattener); i++)
			add_typed(flattener, arena_printf(value_arena(value), "%s[%u]", name, i),
				  value_element(value, i));
	}
}

static void add_struct(struct flattener *flattener, const char *name, const struct value *value)
{
	if (flattener->builder->nesting) {
		add_struct_field(flattener->builder, name, value, add_default);
		return;
	}

	g_autoptr(GArray) members = value_members(value);
	if (value->type.is_declaration)
		field_add_unknown(flattener->builder->site, name,
				  standard_has_name(&value->type)
					  ? "its type is only declared; " STANDARD_DECLARED_REMEDY
					  : "its type is only declared");
	for (unsigned i = 0; i < members->len && !is_too_large(flattener); i++) {
		const struct named_member *member = &g_array_index(members, struct named_member, i);
		const char *own =
			member->name ? member_label(value_arena(value), member->name) : NULL;

		if (member->is_elsewhere && !own)
			field_add_unknown(flattener->builder->site, name,
					  "its layout is decided at run time");
		else
			add_typed(flattener,
				  own ? arena_printf(value_arena(value), "%s.%s", name, own) : name,
				  member->value);
	}
}

static bool is_c_string(const struct value *value)
{
	if (value->type.kind != TYPE_POINTER || value->type.is_reference || value->is_buffer)
		return false;

	struct type target = type_resolve(type_next(&value->type));
	return type_is_char(&target) && target.is_const;
}

static bool add_standard(struct field_builder *builder, const char *name, const struct value *value)
{
	struct standard standard;

	if (!standard_recognise(value, &standard))
		return false;

	struct type element = type_resolve(type_next(&standard.inner.type));
	if (standard.kind == STANDARD_SEQUENCE && is_number(&element) &&
	    !is_c_string(&(struct value){.type = element}))
		add_standard_array(builder, natural_field(name, &element), &standard,
				   MIN(ARGS_MAX_ELEMENTS, MAX_SEQUENCE_BYTES / element.size));
	else
		add_standard_field(builder, name, &standard, add_default);
	return true;
}

/* A reference to a number or a pointer stands for it. */
static void complete_value(struct value *value)
{
	value->type = type_complete(value->type);
	if (value->type.is_reference) {
		struct type target = type_resolve(type_next(&value->type));

		if (is_number(&target))
			*value = value_element(value, 0);
	}
}

static void add_typed(struct flattener *flattener, const char *name, struct value value)
{
	struct field_builder *builder = flattener->builder;

	flattener->parts++;
	complete_value(&value);
	if (!flattener->keeps_boxes || !type_is_box(&value.type))
		standard_follow(&value);
	if (is_c_string(&value))
		add_string(builder, name, &value, false);
	else if (is_number(&value.type))
		add_number(builder, name, &value);
	else if (value.type.kind == TYPE_ARRAY)
		add_array(flattener, name, &value);
	else if (type_has_variants(&value.type))
		add_enum_field(builder, name, &value, add_default);
	else if (builder->nesting && !g_strcmp0(value.type.name, "()"))
		add_struct_field(builder, name, &value, add_default);
	else if (value.type.kind != TYPE_STRUCT)
		field_add_unknown(builder->site, name,
				  "a probe cannot show its type; cast a part of it");
	else if (!add_standard(builder, name, &value))
		add_struct(flattener, name, &value);
}

static bool add_if_small(struct field_builder *builder, const char *name, const struct value *value,
			 bool keeps_boxes)
{
	GPtrArray *fields = builder->site->fields;
	struct flattener flattener = {
		.builder = builder, .first_field = fields->len, .keeps_boxes = keeps_boxes};

	add_typed(&flattener, name, *value);
	if (!is_too_large(&flattener))
		return true;
	g_ptr_array_set_size(fields, (int)flattener.first_field);
	return false;
}

static void add_default(struct field_builder *builder, const char *name, const struct value *value)
{
	if (!add_if_small(builder, name, value, false) && !add_if_small(builder, name, value, true))
		field_add_unknown(builder->site, name,
				  "it has too many members to show whole; name the ones you want");
}

enum field_kind cast_field_kind(const struct cast *cast)
{
	switch (cast->kind) {
	case CAST_SIGNED:
		return FIELD_SIGNED;
	case CAST_HEX:
		return FIELD_HEX;
	case CAST_SYMBOL:
		return FIELD_SYMBOL;
	default:
		return FIELD_UNSIGNED;
	}
}

/* As a C cast does: a wider type gets the same number, and a narrower one its low bits. */
static const struct term *cast_number(const struct cast *cast, const struct value *value,
				      uint8_t size)
{
	const struct term *number =
		term_extend(value_read(value), bits_of(value), value->type.is_signed);

	if (cast->kind == CAST_BITS)
		return term_extend(term_with(OPERATION_SHIFT_RIGHT, number, cast->bit_offset),
				   cast->bit_size, false);
	return term_extend(number, 8 * size, cast->kind == CAST_SIGNED);
}

static bool add_string_cast(struct field_builder *builder, const char *name, struct value value,
			    const struct cast *cast)
{
	if (value.type.kind != TYPE_ARRAY && !value_is_address(builder, &value))
		return add_standard_text(builder, name, &value);
	add_string(builder, name, &value, cast->kind == CAST_USER_STRING);
	return true;
}

static bool add_number_cast(struct field_builder *builder, const char *name, struct value value,
			    const struct cast *cast)
{
	bool is_block = value.type.kind == TYPE_ARRAY || value.type.kind == TYPE_STRUCT;
	bool is_address = value_is_address(builder, &value);
	struct standard standard;

	/* With no number of its own, it is read as the cast says, as far as it goes. */
	if (!cast->count && (value.is_raw || !is_number(&value.type))) {
		uint64_t size = cast->size ?: value.type.size;

		if (!value.is_raw &&
		    (size > 8 || !size || (value.type.size && size > value.type.size)))
			return false;
		value.type = type_integer(size, false);
	}
	if (cast->count && !is_block && !is_address)
		return false;

	struct field *field = field_new(name, cast_field_kind(cast));
	field->size = cast->size ?: value.type.size;
	field->is_signed = cast->kind == CAST_SIGNED;
	if (cast->count && standard_recognise(&value, &standard))
		add_standard_array(builder, field, &standard, cast->count);
	else if (cast->count)
		add_elements(builder, field, value, cast->count);
	else
		field_build(
			builder, field, &value,
			(struct field_source){.number = cast_number(cast, &value, field->size)});
	return true;
}

/* Returns false if the cast does not fit, and sets the error only if it has more to say. */
static bool add_cast(struct field_builder *builder, const char *name, struct value value,
		     const struct cast *cast, GError **error)
{
	switch (cast->kind) {
	case CAST_UNSIGNED:
	case CAST_SIGNED:
	case CAST_HEX:
	case CAST_BITS:
	case CAST_SYMBOL:
		return add_number_cast(builder, name, value, cast);
	case CAST_ERRNO:
	case CAST_SIGNAL:
	case CAST_SYSCALL:
	case CAST_ENUM:
	case CAST_FLAGS:
		return add_word_cast(builder, name, value, cast, error);
	case CAST_IP:
	case CAST_BIG_ENDIAN:
	case CAST_SOCKADDR:
		return add_network_cast(builder, name, value, cast, error);
	case CAST_STRING:
	case CAST_USER_STRING:
		return add_string_cast(builder, name, value, cast);
	case CAST_STRINGS:
		return add_strings_field(builder, name, value);
	case CAST_PATH:
		return add_path_field(builder, name, value, error);
	case CAST_SYMSTR:
		return add_symstr_field(builder, name, value);
	case CAST_NAME:
		return refuse(error, EINVAL,
			      "only a tracepoint's own field has a name; use enum(NAME) or "
			      "flags(PREFIX)");
	default:
		return false;
	}
}

static bool refuse_cast(const struct type *type, GError **error)
{
	g_autofree char *type_name = type->ops ? type_text(type, "") : NULL;

	return refuse(error, EINVAL,
		      "that cast does not fit %s%s; drop it, or cast a pointer or a member",
		      type_name ? "the type " : "a number of this size", type_name ?: "");
}

bool add_value_fields(struct field_builder *builder, const char *name, struct value value,
		      const struct cast *cast, GError **error)
{
	unsigned first = builder->site->fields->len;

	if (!cast || cast->kind == CAST_NONE) {
		add_default(builder, name, &value);
	} else {
		const struct value *length = value.cast_length;
		GError *problem = NULL;

		complete_value(&value);
		if (!standard_prepare_cast(&value, cast, &problem) ||
		    !check_not_strings(&value, cast, &problem) ||
		    !(cast_is_buffer(cast)
			      ? add_buffer_field(builder, name, value, cast, length, &problem)
			      : add_cast(builder, name, value, cast, &problem))) {
			if (!problem)
				return refuse_cast(&value.type, error);
			g_propagate_error(error, problem);
			return false;
		}
	}
	fields_fit(builder, first);
	return true;
}

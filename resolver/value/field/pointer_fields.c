#include "resolver/value/field/pointer_fields.h"

static bool can_point_to_text(const struct type *pointer)
{
	struct type target = type_resolve(type_next(pointer));

	return target.kind == TYPE_VOID || (target.kind == TYPE_INTEGER && target.size == 1);
}

/* The size of the pointers in the array, or 0 if its elements are something else. */
static unsigned pointer_size(const struct field_builder *builder, const struct value *value)
{
	const struct pc_context *context = builder->context;
	unsigned word = context->arch->word_size;

	if (value->type.kind != TYPE_ARRAY && !value_is_address(builder, value))
		return 0;
	if (value->is_raw || value->type.kind == TYPE_INTEGER)
		return word;

	struct type element = type_resolve(type_next(&value->type));
	if (element.kind == TYPE_POINTER)
		return can_point_to_text(&element) ? word : 0;
	if (element.kind == TYPE_VOID || (element.kind == TYPE_INTEGER && element.size == word))
		return word;

	/* The kernel has a 32-bit program's pointers as compat_uptr_t. */
	bool is_compat = context->in_kernel && element.kind == TYPE_INTEGER &&
			 element.size == sizeof(uint32_t) && !element.is_signed;
	return is_compat ? sizeof(uint32_t) : 0;
}

bool add_strings_field(struct field_builder *builder, const char *name, struct value value)
{
	unsigned size = pointer_size(builder, &value);

	if (!size)
		return false;

	struct field *field = field_new(name, FIELD_STRING);
	field->style = STYLE_STRINGS;
	field->size = size;
	if (value.type.kind == TYPE_ARRAY && value.type.count > 1)
		field->limit = MIN(value.type.count, UINT32_MAX);
	field_build(builder, field, &value, value_contents(&value));
	return true;
}

static bool is_pointer_or_array(const struct type *type)
{
	return type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;
}

bool check_not_strings(const struct value *value, const struct cast *cast, GError **error)
{
	if ((cast->kind != CAST_STRING && cast->kind != CAST_USER_STRING) || value->is_raw ||
	    !is_pointer_or_array(&value->type))
		return true;

	struct type element = type_resolve(type_next(&value->type));
	if (element.kind != TYPE_POINTER)
		return true;

	struct type target = type_resolve(type_next(&element));
	return !type_is_char(&target) ||
	       refuse(error, EINVAL,
		      "it leads to pointers, not to text; write :strings, or name one, as in "
		      "argv[0]:string");
}

bool add_symstr_field(struct field_builder *builder, const char *name, struct value value)
{
	unsigned word = builder->context->arch->word_size;

	if (value.is_raw)
		value.type = type_integer(word, false);
	if (!value_is_address(builder, &value) || value.type.size > sizeof(uint64_t))
		return false;

	struct field *field = field_new(name, FIELD_SYMBOL);
	field->style = STYLE_SYMSTR;
	field->size = value.type.size;
	field_build(builder, field, &value,
		    (struct field_source){
			    .number = term_extend(value_read(&value), 8 * field->size, false)});
	return true;
}

/*
 * A number keeps its own width and sign, so what has no name is shown as it would be without the
 * cast. A raw word has neither, and its upper half is left over from other work if it holds an int.
 * So it is taken to have the type that such names usually have.
 */
#include "resolver/value/field/word_fields.h"

#include "arch/machines.h"
#include "resolver/common/refusal.h"
#include "resolver/value/words/signal_names.h"
#include "resolver/value/words/syscall_names.h"
#include "resolver/value/words/system_flags.h"
#include "resolver/value/words/target_enums.h"

#define INT_BITS 32

static const struct term *number_of(const struct value *value)
{
	return term_extend(value_read(value), value->bit_size ?: 8 * value->type.size,
			   value->type.is_signed);
}

/* Takes the enumerators, which may be NULL. */
static struct field *named_field(const char *name, enum field_kind kind, const struct type *type,
				 GArray *enumerators)
{
	struct field *field = field_new(name, kind);

	field->size = type->size;
	field->is_signed = type->is_signed;
	field->enumerators = enumerators;
	return field;
}

static bool build(struct field_builder *builder, struct field *field, const struct value *value,
		  const struct term *number)
{
	field_build(builder, field, value, (struct field_source){.number = number});
	return true;
}

/* Extends by their sign only those numbers of 32 bits that are errors. */
static const struct term *widen_error(const struct term *number)
{
	return term_add(term_extend(term_add(number, MOST_ERRNO), INT_BITS, false),
			(uint64_t)-MOST_ERRNO);
}

/* The same for a word whose upper half may be anything, and is then kept. */
static const struct term *widen_raw_error(const struct term *number)
{
	const struct term *is_error = term_with(
		OPERATION_LESS, term_add(number, -(uint64_t)(uint32_t)-MOST_ERRNO), MOST_ERRNO);

	return term_operate(OPERATION_OR, number,
			    term_with(OPERATION_MULTIPLY, is_error, UINT64_MAX << INT_BITS));
}

static bool add_errno(struct field_builder *builder, const char *name, const struct value *value)
{
	const struct type *type = &value->type;
	const struct term *number = number_of(value);
	bool is_narrow = type->size < sizeof(uint64_t);
	bool is_hex = type->kind == TYPE_POINTER;
	struct type shown =
		type_integer(sizeof(uint64_t), !is_hex && (is_narrow || type->is_signed));

	if (!type->is_signed && (value->bit_size ?: 8 * type->size) < INT_BITS)
		return false;
	if (!type->is_signed && is_narrow)
		number = widen_error(number);
	else if (value->is_raw)
		number = widen_raw_error(number);

	enum field_kind kind = is_hex ? FIELD_HEX : shown.is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
	struct field *field = named_field(name, kind, type->is_signed ? type : &shown, NULL);
	field->style = STYLE_ERRNO;
	return build(builder, field, value, number);
}

static bool add_syscall(struct field_builder *builder, const char *name, const struct value *value)
{
	const struct pc_context *context = builder->context;
	const struct term *number = number_of(value);
	struct type shown = type_integer(sizeof(uint64_t), value->type.is_signed);

	return build(builder,
		     named_field(name, FIELD_ENUM, &shown,
				 syscall_names(context->arch, context->in_kernel)),
		     value, context->in_kernel ? syscall_of_task(context->arch, number) : number);
}

static bool add_enum(struct field_builder *builder, const char *name, struct value value,
		     const char *enum_name, GError **error)
{
	struct type type;

	if (!target_enum_named(builder->context, enum_name, &type, error))
		return false;
	if (!type.size || type.size > sizeof(uint64_t) || (type.size & (type.size - 1)))
		return false;
	if (value.is_raw)
		value.type = type_integer(type.size, type.is_signed);
	if (value.type.size == type.size)
		type.is_signed = value.type.is_signed;
	return build(builder, named_field(name, FIELD_ENUM, &value.type, type_enumerators(&type)),
		     &value, number_of(&value));
}

static bool fit_in_int(const GArray *flags)
{
	for (unsigned i = 0; i < flags->len; i++)
		if ((uint64_t)g_array_index(flags, struct enumerator, i).value > UINT32_MAX)
			return false;
	return true;
}

/* The headers that probefs was built with do not hold for a file of another machine. */
static bool check_machine(const struct field_builder *builder, GError **error)
{
	return builder->context->arch->kernel == arch_running() ||
	       refuse(error, EOPNOTSUPP,
		      "the system's names are known only for this machine; drop the cast");
}

static bool add_flags(struct field_builder *builder, const char *name, struct value value,
		      const char *prefix, GError **error)
{
	g_autoptr(GArray) flags = system_flags(prefix);

	if (flags && !check_machine(builder, error))
		return false;
	if (!flags && !(flags = target_flags(builder->context, &value.type, prefix, error)))
		return false;
	value.type = type_integer(
		value.is_raw && fit_in_int(flags) ? sizeof(uint32_t) : value.type.size, false);

	struct field *field = named_field(name, FIELD_HEX, &value.type, g_steal_pointer(&flags));
	field->style = STYLE_FLAGS;
	return build(builder, field, &value, number_of(&value));
}

/* A number of no known type is a pointer to nothing in particular. */
static bool is_word(const struct value *value)
{
	const struct type *type = &value->type;

	return type->kind == TYPE_POINTER && (value->is_raw || (!type->ops && !type->target));
}

bool add_word_cast(struct field_builder *builder, const char *name, struct value value,
		   const struct cast *cast, GError **error)
{
	const struct type *type = &value.type;

	if (!type->size || type->size > sizeof(uint64_t) || (type->size & (type->size - 1)))
		return false;
	value.is_raw = is_word(&value);
	if (type->kind != TYPE_INTEGER && type->kind != TYPE_ENUM && !value.is_raw &&
	    (type->kind != TYPE_POINTER || cast->kind != CAST_ERRNO))
		return false;
	if (cast->kind == CAST_ENUM)
		return add_enum(builder, name, value, cast->name, error);
	if (cast->kind == CAST_FLAGS)
		return add_flags(builder, name, value, cast->name, error);
	if (cast->kind == CAST_ERRNO)
		return add_errno(builder, name, &value);
	if (value.is_raw)
		value.type = type_integer(sizeof(int32_t), true);
	if (cast->kind == CAST_SYSCALL)
		return check_machine(builder, error) && add_syscall(builder, name, &value);
	return build(builder, named_field(name, FIELD_ENUM, type, signal_names()), &value,
		     number_of(&value));
}

/*
 * Programs keep addresses in types of their own, so a type fits by its size and by how it begins,
 * whatever it is called.
 */
#include "resolver/value/field/network_fields.h"

#include "resolver/common/refusal.h"
#include "resolver/value/field/standard_fields.h"
#include "resolver/value/type/complete.h"

#include <netinet/in.h>

#define IP4_BYTES sizeof(struct in_addr)

static bool is_block(const struct type *type)
{
	return type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
}

/* The type of the first thing in it that is no array or struct. */
static struct type first_scalar(struct type type)
{
	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && is_block(&type); depth++) {
		g_autoptr(GArray) members = type_members(&type);

		if (type.kind == TYPE_STRUCT && !members->len)
			break;
		type = type_complete(members->len ? g_array_index(members, struct member, 0).type
						  : type_next(&type));
	}
	return type;
}

static bool is_untyped(const struct value *value)
{
	const struct type *type = &value->type;

	return type->kind == TYPE_POINTER && (value->is_raw || (!type->ops && !type->target));
}

static bool add_big_endian(struct field_builder *builder, const char *name, struct value value,
			   unsigned size)
{
	bool fits = is_block(&value.type) ? value.type.size == size : value.type.size >= size;

	if (!is_untyped(&value) &&
	    (!fits || value.bit_size || first_scalar(value.type).kind != TYPE_INTEGER))
		return false;
	value.type = type_integer(size, false);

	struct field *field = field_new(name, FIELD_UNSIGNED);
	field->size = size;
	field_build(builder, field, &value,
		    (struct field_source){.number = term_with(OPERATION_REVERSE_BYTES,
							      value_read(&value), 64 - 8 * size)});
	return true;
}

static struct field *address_field(const char *name, enum field_style style)
{
	struct field *field = field_new(name, FIELD_STRING);

	field->style = style;
	field->limit = style == STYLE_IP ? IP6_BYTES : MOST_SOCKADDR_BYTES;
	return field;
}

/* Of the value's own memory. */
static void add_address_at(struct field_builder *builder, struct field *field,
			   const struct value *value, const struct term *length)
{
	struct field_source source = {.length = length};

	source.address = value_address(value, &source.in_user_memory);
	field_build(builder, field, value, source);
}

static bool add_ip(struct field_builder *builder, const char *name, struct value value,
		   GError **error)
{
	struct field_source bytes;

	if (standard_bytes(&value, &bytes)) {
		field_build(builder, address_field(name, STYLE_IP), &value, bytes);
		return true;
	}
	if (is_untyped(&value))
		value.type = type_integer(IP4_BYTES, false);
	else if (value.type.kind == TYPE_POINTER)
		value = value_element(&value, 0);
	if (first_scalar(value.type).kind != TYPE_INTEGER || value.bit_size ||
	    (value.type.size != IP4_BYTES && value.type.size != IP6_BYTES))
		return refuse(error, EINVAL,
			      "ip takes a number, an array or a struct of 4 or 16 bytes, or a "
			      "pointer to one; name such a member, or cast as in (u32 *)p:ip");
	if (value.type.size == IP6_BYTES) {
		add_address_at(builder, address_field(name, STYLE_IP), &value,
			       term_constant(value_arena(&value), IP6_BYTES));
		return true;
	}

	struct field *field = field_new(name, FIELD_UNSIGNED);
	field->size = IP4_BYTES;
	field->style = STYLE_IP;
	field_build(builder, field, &value, (struct field_source){.number = value_read(&value)});
	return true;
}

/* Whether it is plain memory, or begins with what could be a family. */
static bool can_hold_sockaddr(const struct type *type)
{
	struct type first = first_scalar(*type);

	if (first.kind == TYPE_VOID || type->is_declaration)
		return true;
	return first.kind == TYPE_INTEGER &&
	       (type->kind == TYPE_STRUCT ? first.size == sizeof(sa_family_t) : first.size == 1);
}

/* One of no known type is a socklen_t. One above MOST_SOCKADDR_BYTES stands for none. */
static const struct term *sockaddr_length(const struct value *value, const struct cast *cast)
{
	const struct value *given = value->cast_length;

	if (!given)
		return term_constant(value_arena(value),
				     cast->limit ?: sizeof(struct sockaddr_storage));

	const struct term *length = term_extend(value_read(given), given->is_raw ? 32 : 64, true);
	for (const struct guard *guard = given->guards; guard; guard = guard->next)
		if (guard->is_condition)
			length = term_operate(OPERATION_PROVIDED, length, guard->pointer);
	return length;
}

static bool add_sockaddr(struct field_builder *builder, const char *name, struct value value,
			 const struct cast *cast, GError **error)
{
	unsigned word_size = builder->context->arch->word_size;
	const struct term *length = sockaddr_length(&value, cast);
	struct field_source bytes;

	if (cast->length && !value.cast_length)
		return false;
	if (standard_bytes(&value, &bytes)) {
		bytes.length = term_operate(OPERATION_MINIMUM, bytes.length, length);
		field_build(builder, address_field(name, STYLE_SOCKADDR), &value, bytes);
		return true;
	}

	/* glibc passes a union of pointers to each family's. */
	if (value.type.size == word_size && first_scalar(value.type).kind == TYPE_POINTER)
		value.type = first_scalar(value.type);
	if (value.type.kind == TYPE_POINTER)
		value = value_dereference(&value, type_complete(type_next(&value.type)), 0, false);
	else if (value.type.kind == TYPE_INTEGER && value.type.size >= word_size && !value.bit_size)
		value = value_dereference(&value, (struct type){.kind = TYPE_VOID}, 0, false);
	else if (!is_block(&value.type))
		return false;
	if (!can_hold_sockaddr(&value.type))
		return refuse(error, EINVAL,
			      "sockaddr takes a struct that begins with its family, or a pointer "
			      "to one; name such a member, or cast as in (void *)p:sockaddr");
	add_address_at(builder, address_field(name, STYLE_SOCKADDR), &value, length);
	return true;
}

bool add_network_cast(struct field_builder *builder, const char *name, struct value value,
		      const struct cast *cast, GError **error)
{
	if (cast->kind == CAST_IP)
		return add_ip(builder, name, value, error);
	if (cast->kind == CAST_SOCKADDR)
		return add_sockaddr(builder, name, value, cast, error);
	return add_big_endian(builder, name, value, cast->size);
}

/* What is done with a type in the same way, whether it comes from DWARF or from BTF. */
#include "resolver/value/type/type.h"

struct type type_integer(unsigned size, bool is_signed)
{
	return (struct type){.kind = TYPE_INTEGER, .size = size, .is_signed = is_signed};
}

struct type type_word(unsigned size)
{
	return (struct type){.kind = TYPE_POINTER, .size = size};
}

struct type type_pointer_to(struct arena *arena, struct type target, unsigned size)
{
	return (struct type){.kind = TYPE_POINTER,
			     .size = size,
			     .target = arena_copy(arena, &target, sizeof(target))};
}

struct type type_const(struct arena *arena, struct type target)
{
	return (struct type){.kind = TYPE_QUALIFIER,
			     .name = "const",
			     .target = arena_copy(arena, &target, sizeof(target))};
}

struct type type_next(const struct type *type)
{
	if (type->target)
		return *type->target;
	return type->ops ? type->ops->next(type) : (struct type){.kind = TYPE_VOID};
}

struct type type_resolve(struct type type)
{
	bool is_const = type.is_const;
	bool is_size = type.is_size;

	for (unsigned depth = 0; type.kind == TYPE_TYPEDEF || type.kind == TYPE_QUALIFIER;
	     depth++) {
		if (depth == TYPE_MAX_DEPTH)
			return (struct type){.kind = TYPE_UNKNOWN};
		is_const |= g_strcmp0(type.name, "const") == 0;
		is_size |= !g_strcmp0(type.name, "size_t") || !g_strcmp0(type.name, "ssize_t");
		type = type_next(&type);
	}
	type.is_const = is_const;
	type.is_size = is_size;
	return type;
}

GArray *type_members(const struct type *type)
{
	GArray *members = g_array_new(FALSE, FALSE, sizeof(struct member));

	if (type->kind == TYPE_STRUCT || type->kind == TYPE_FUNCTION)
		type->ops->members(type, members);
	return members;
}

/* Sources differ on the sign they give a value, so each is cut and extended as a field's is. */
GArray *type_enumerators(const struct type *type)
{
	GArray *enumerators = enumerators_new();

	type->ops->enumerators(type, enumerators);
	for (unsigned i = 0; i < enumerators->len; i++) {
		struct enumerator *enumerator = &g_array_index(enumerators, struct enumerator, i);
		uint64_t value;

		operation_apply(type->is_signed ? OPERATION_EXTEND_SIGNED : OPERATION_EXTEND,
				(uint64_t)enumerator->value, 8 * type->size, &value);
		enumerator->value = (int64_t)value;
		g_strcanon(enumerator->name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
	}
	return enumerators;
}

bool type_is_char(const struct type *type)
{
	return type->kind == TYPE_INTEGER && type->size == 1 && g_strcmp0(type->name, "char") == 0;
}

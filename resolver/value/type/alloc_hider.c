/*
 * Clang describes a class only in a unit that has code for a constructor. Those of
 * basic_string::_Alloc_hider are in the library, so a program may describe std::string itself but
 * only declare the type of its first member. That holds an empty allocator and the pointer `_M_p`.
 * Where the string's next member lies one pointer further on, `_M_p` has only one place to be.
 */
#include "resolver/value/type/alloc_hider.h"

#include "resolver/value/type/dwarf_type.h"

#include <dwarf.h>

static struct type pointer_of(const struct type *string)
{
	return dwarf_inner_type(string, DW_TAG_typedef, "pointer");
}

static struct type next(const struct type *hider G_GNUC_UNUSED)
{
	return (struct type){.kind = TYPE_VOID};
}

/* The hider has the string's DIE. */
static void members(const struct type *hider, GArray *list)
{
	struct member pointer = {.name = "_M_p", .type = pointer_of(hider)};

	g_array_append_val(list, pointer);
}

static const struct type_ops hider_ops = {.next = next, .members = members};

static bool is_named(const struct type *type, const char *prefix)
{
	return type->name && g_str_has_prefix(type->name, prefix);
}

GArray *class_members(const struct type *class)
{
	GArray *list = type_members(class);
	struct member *first = (struct member *)list->data;

	if (list->len < 2 || !first->type.is_declaration || !class->die.addr ||
	    !is_named(&first->type, "_Alloc_hider") || !is_named(class, "basic_string<"))
		return list;

	struct type pointer = type_resolve(pointer_of(class));
	if (pointer.kind == TYPE_POINTER &&
	    first[1].bit_offset == first->bit_offset + 8 * pointer.size) {
		first->type.is_declaration = false;
		first->type.size = pointer.size;
		first->type.ops = &hider_ops;
		first->type.die = class->die;
	}
	return list;
}

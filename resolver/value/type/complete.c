/*
 * A compilation unit that only passes a `struct file *` along has just a declaration of the struct.
 * To follow such a pointer, the definition is looked up by name: in the rest of the DWARF, then in
 * BTF. An array's size is worked out here too, since its elements may be of such a type.
 */
#include "resolver/value/type/complete.h"

#include "resolver/value/type/btf_type.h"
#include "resolver/value/type/dwarf_type.h"

#include <dwarf.h>

bool type_find(const struct pc_context *context, int tag, const char *name, struct type *type)
{
	Dwarf_Die die;

	if (context->function && context->lookups && context->lookups->type &&
	    context->lookups->type(context, tag, name, &die)) {
		*type = dwarf_type(context, &die);
		return true;
	}
	return (context->btf && btf_type_find(context, tag, name, type)) ||
	       (context->lookups && context->lookups->other_type &&
		context->lookups->other_type(context, tag, name, type));
}

static struct type complete(struct type type, unsigned depth)
{
	type = type_resolve(type);
	if (type.kind == TYPE_STRUCT && type.is_declaration && type.name) {
		bool is_union = g_strcmp0(type.keyword, "union") == 0;
		struct type found;

		if (type_find(type.context, is_union ? DW_TAG_union_type : DW_TAG_structure_type,
			      type.name, &found) ||
		    (!is_union && type_find(type.context, DW_TAG_class_type, type.name, &found)))
			type = found;
	} else if (type.kind == TYPE_ARRAY) {
		if (depth == TYPE_MAX_DEPTH ||
		    !g_uint64_checked_mul(&type.size, type.count,
					  complete(type_next(&type), depth + 1).size))
			type.size = UINT64_MAX;
	}
	return type.size < TYPE_MAX_BITS / 8 ? type : (struct type){.kind = TYPE_UNKNOWN};
}

struct type type_complete(struct type type)
{
	return complete(type, 0);
}

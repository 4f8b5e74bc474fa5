#include "resolver/value/standard/referent.h"

#include "resolver/value/standard/standard.h"
#include "resolver/value/type/variant_part.h"

static bool is_pointer_named(const struct type *type, const char *prefix)
{
	return type->kind == TYPE_POINTER && type->name && g_str_has_prefix(type->name, prefix);
}

bool type_is_reference(const struct type *type)
{
	return type->is_reference || is_pointer_named(type, "&");
}

bool type_is_box(const struct type *type)
{
	return is_pointer_named(type, "alloc::boxed::Box<");
}

/* Following a pointer looks for its target's definition, which is slow where there is none. */
static bool may_lead_to_standard(const struct type *pointer)
{
	struct type target = type_resolve(type_next(pointer));

	return type_is_box(pointer) || (type_is_reference(pointer) &&
					(target.kind == TYPE_POINTER ||
					 standard_has_name(&target) || type_has_variants(&target)));
}

bool standard_follow(struct value *value)
{
	struct value next = *value;
	struct standard standard;
	bool has_moved = false;

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && may_lead_to_standard(&next.type);
	     depth++) {
		bool was_box = type_is_box(&next.type);

		next = value_element(&next, 0);
		if (was_box || type_has_variants(&next.type) ||
		    standard_recognise(&next, &standard)) {
			*value = next;
			has_moved = true;
		}
	}
	return has_moved;
}

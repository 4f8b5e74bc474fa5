/* The layouts that need only their members. */
#include "resolver/value/standard/layout.h"
#include "resolver/value/standard/member_path.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/dwarf_type.h"

#include <dwarf.h>

bool read_pointer(const struct layout_match *match, struct standard *standard)
{
	standard->inner = match->members[0];
	standard->inner.is_buffer = true;
	return standard->inner.type.kind == TYPE_POINTER && !standard->inner.type.is_reference;
}

bool read_counted(const struct layout_match *match, struct standard *standard)
{
	standard->length = member_number(&match->members[1]);
	return standard->length && read_pointer(match, standard);
}

bool read_range(const struct layout_match *match, struct standard *standard)
{
	const struct value *end = &match->members[1];

	if (!read_pointer(match, standard) || end->type.kind != TYPE_POINTER)
		return false;

	uint64_t size = type_complete(type_next(&end->type)).size;
	const struct term *bytes =
		term_operate(OPERATION_SUBTRACT, value_read(end), value_read(&standard->inner));
	if (!size)
		standard->length =
			term_unknown(bytes->arena, "its elements' type is only declared");
	else if (size & (size - 1))
		standard->length = term_with(OPERATION_DIVIDE_SIGNED, bytes, size);
	else
		standard->length =
			term_with(OPERATION_SHIFT_RIGHT_SIGNED, bytes, __builtin_ctzll(size));
	return true;
}

bool read_optional(const struct layout_match *match, struct standard *standard)
{
	standard->is_present = term_extend(value_read(&match->members[0]), 1, false);
	standard->inner = match->members[1];
	return match->members[0].type.kind == TYPE_BOOL;
}

/* Newer versions of Rust keep a pointer to bytes, whatever the elements are. */
bool read_rust_vec(const struct layout_match *match, struct standard *standard)
{
	struct type element =
		dwarf_inner_type(&match->whole->type, DW_TAG_template_type_parameter, "T");

	if (element.kind == TYPE_UNKNOWN || !read_counted(match, standard))
		return false;
	standard->inner.type =
		type_pointer_to(value_arena(match->whole), element, standard->inner.type.size);
	return true;
}

/* The layouts of C++'s libraries in which the pointer or the length is no member. */
#include "resolver/value/standard/layout.h"
#include "resolver/value/standard/member_path.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/dwarf_type.h"

#include <dwarf.h>

/* The members of libc++'s string. */
enum {
	LONG_DATA,
	LONG_SIZE,
	SHORT_DATA,
	SHORT_SIZE,
	FLAG,
	LONG_CAPACITY = FLAG
};

/* `dynamic_extent` is the largest size_t, and no object has half as many elements. */
bool read_fixed_span(const struct layout_match *match, struct standard *standard)
{
	uint64_t extent;

	if (!read_pointer(match, standard) ||
	    !dwarf_template_number(&match->whole->type, "_Extent", &extent) ||
	    extent >> (8 * standard->inner.type.size - 1))
		return false;
	standard->length = term_constant(value_arena(match->whole), extent);
	return true;
}

/* Before libstdc++'s C++11 ABI, strings share their text, and its `_Rep` lies just before it. */
bool read_shared_string(const struct layout_match *match, struct standard *standard)
{
	struct type header =
		type_complete(dwarf_inner_type(&match->whole->type, DW_TAG_structure_type, "_Rep"));

	if (header.kind != TYPE_STRUCT || !read_pointer(match, standard))
		return false;

	struct value length = value_dereference(&standard->inner, header, -header.size, false);
	if (!member_at_path(&length, "_M_length", true))
		return false;
	standard->length = member_number(&length);
	return standard->length;
}

/* A formula has no branches. `flag` is 0 or 1. */
static const struct term *choose(const struct term *flag, const struct term *if_set,
				 const struct term *if_clear)
{
	return term_operate(
		OPERATION_ADD, term_operate(OPERATION_MULTIPLY, if_set, flag),
		term_operate(OPERATION_MULTIPLY, if_clear, term_with(OPERATION_XOR, flag, 1)));
}

/* libc++ keeps a short text in the string itself, over the members of the long form. */
static bool read_either_form(const struct layout_match *match, const struct term *is_long,
			     const struct term *short_size, struct standard *standard)
{
	const struct value *short_data = &match->members[SHORT_DATA];
	bool in_user_memory;

	if (!read_counted(match, standard) || short_data->type.kind != TYPE_ARRAY)
		return false;
	standard->length = choose(is_long, standard->length, short_size);
	member_set(&standard->inner, choose(is_long, value_read(&standard->inner),
					    value_address(short_data, &in_user_memory)));
	return true;
}

bool read_flagged_string(const struct layout_match *match, struct standard *standard)
{
	const struct term *is_long = member_number(&match->members[FLAG]);
	const struct term *short_size = member_number(&match->members[SHORT_SIZE]);

	return is_long && short_size && match->members[FLAG].bit_size == 1 &&
	       read_either_form(match, is_long, short_size, standard);
}

/*
 * Up to version 14, the flag is the bit of the short size that the long capacity can spare: the
 * lowest if the two come first, and the highest if they come last, as in the alternate layout.
 */
bool read_masked_string(const struct layout_match *match, struct standard *standard)
{
	const struct value *capacity = &match->members[LONG_CAPACITY];
	const struct value *size = &match->members[SHORT_SIZE];
	const struct term *byte = member_number(size);

	if (!byte || size->type.size != 1 || size->bit_size)
		return false;
	if (size->bit_offset == capacity->bit_offset)
		return read_either_form(match, term_extend(byte, 1, false),
					term_with(OPERATION_SHIFT_RIGHT, byte, 1), standard);
	return size->bit_offset + 8 == capacity->bit_offset + 8 * capacity->type.size &&
	       read_either_form(match, term_with(OPERATION_SHIFT_RIGHT, byte, 7), byte, standard);
}

bool read_bit_range(const struct layout_match *match, struct standard *standard)
{
	const struct value *last_word = &match->members[1];
	const struct term *last_bits = member_number(&match->members[2]);

	if (!read_pointer(match, standard) || last_word->type.kind != TYPE_POINTER || !last_bits)
		return false;

	const struct term *bytes = term_operate(OPERATION_SUBTRACT, value_read(last_word),
						value_read(&standard->inner));
	standard->length =
		term_operate(OPERATION_ADD, term_with(OPERATION_SHIFT_LEFT, bytes, 3), last_bits);
	return true;
}

#include "resolver/value/standard/standard_access.h"

#include "resolver/common/refusal.h"
#include "resolver/value/location/variant.h"
#include "resolver/value/standard/member_path.h"
#include "resolver/value/standard/referent.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/type_text.h"

#include <dwarf.h>
#include <string.h>

static bool recognise(struct value value, struct standard *standard)
{
	standard_follow(&value);
	return standard_recognise(&value, standard);
}

bool standard_unwrap(struct value *value)
{
	struct standard standard;

	if (!recognise(*value, &standard) || standard.kind != STANDARD_POINTER)
		return false;
	*value = standard.inner;
	return true;
}

bool standard_content(struct value *value)
{
	struct standard standard;
	struct value referent = *value;

	standard_follow(&referent);
	if (value_enter_option(&referent)) {
		*value = referent;
		return true;
	}
	if (!standard_recognise(&referent, &standard) || standard.kind != STANDARD_OPTIONAL)
		return false;
	*value = value_provided(&standard.inner, standard.is_present);
	value->type = type_complete(value->type);
	return true;
}

void standard_open(struct value *value)
{
	struct value referent = *value;

	if (standard_follow(&referent) && referent.type.kind == TYPE_ARRAY)
		*value = referent;
	else
		standard_unwrap(value);
}

static struct value element_at(struct value pointer, const struct term *index)
{
	uint64_t size = type_complete(type_next(&pointer.type)).size;

	if (index->kind == TERM_CONSTANT)
		return value_element(&pointer, (int64_t)index->number);
	member_set(&pointer, term_operate(OPERATION_ADD, value_read(&pointer),
					  term_with(OPERATION_MULTIPLY, index, size)));
	return value_element(&pointer, 0);
}

/* The lowest bit comes first, and so does the lowest byte on every machine that probefs knows. */
struct value standard_bit(const struct standard *bits, const struct term *index)
{
	struct value bit = bits->inner;
	const struct term *address = term_operate(OPERATION_ADD, value_read(&bits->inner),
						  term_with(OPERATION_SHIFT_RIGHT, index, 3));

	bit.type = (struct type){.kind = TYPE_BOOL, .name = "bool", .size = 1};
	member_set(&bit,
		   term_extend(term_operate(OPERATION_SHIFT_RIGHT, term_load(address, 1, false),
					    term_with(OPERATION_AND, index, 7)),
			       1, false));
	return bit;
}

/* A negative index is past every length, and a negative length is a torn or unset value's. */
static struct value within(const struct value *element, const struct term *index,
			   const struct term *length)
{
	struct value below =
		value_provided(element, term_operate(OPERATION_LESS_SIGNED, index, length));

	return value_provided(&below, term_with(OPERATION_LESS, index, INT64_MAX));
}

bool standard_index(struct value *value, const struct term *index)
{
	struct standard standard;

	if (!recognise(*value, &standard))
		return false;
	if (standard.kind == STANDARD_OPTIONAL) {
		*value = within(&standard.inner, index, standard.is_present);
		return true;
	}
	if (!standard_has_elements(&standard))
		return false;

	struct value element = standard.kind == STANDARD_BITS ? standard_bit(&standard, index)
							      : element_at(standard.inner, index);
	*value = within(&element, index, standard.length);
	return true;
}

/* As a string of Go's own, so that it can be cast and indexed as any other. */
static bool find_type_name(struct value *value, const struct standard *interface)
{
	const struct pc_context *context = value->type.context;
	unsigned bits = 8 * context->arch->word_size;
	struct value name = value_provided(&interface->inner, interface->is_present);
	struct piece pieces[] = {
		{.bit_size = bits, .term = value_read(&interface->inner)},
		{.bit_offset = bits, .bit_size = bits, .term = interface->length},
	};

	if (!type_find(context, DW_TAG_structure_type, "string", &name.type))
		return false;
	name.location = location_of_pieces(value_arena(value), pieces, G_N_ELEMENTS(pieces));
	*value = name;
	return true;
}

bool standard_member(struct value *value, const char *name)
{
	static const char *const lengths[] = {"len", "size", "length", NULL};
	struct standard standard;

	if (!recognise(*value, &standard))
		return false;
	if (standard.kind == STANDARD_INTERFACE)
		return strcmp(name, "type") == 0 && find_type_name(value, &standard);
	if (!standard_has_elements(&standard) || !g_strv_contains(lengths, name))
		return false;
	*value = standard.inner;
	value->type = type_integer(standard.inner.type.size, false);
	member_set(value, standard.length);
	return true;
}

const char *standard_member_names(const struct value *value)
{
	struct standard standard;

	if (!recognise(*value, &standard))
		return "";
	if (standard.kind == STANDARD_INTERFACE)
		return " type";
	return standard_has_elements(&standard) ? "; len or size is its length" : "";
}

bool standard_refuse_declared(const struct type *type, GError **error)
{
	g_autofree char *name = type_text(type, "");

	return refuse(error, ENODATA,
		      "the debug information only declares `%s`; " STANDARD_DECLARED_REMEDY, name);
}

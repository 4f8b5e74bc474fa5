/*
 * A C++ class that cannot be copied bit by bit is passed as a hidden pointer, however small it is,
 * and that moves the later arguments too. Clang says which classes these are, in
 * DW_AT_calling_convention. For a compiler that does not, the rule of the Itanium C++ ABI is
 * applied here to the class's constructors, destructor, bases and members.
 */
#include "resolver/value/type/cxx_class.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/dwarf_type.h"

#include <dwarf.h>
#include <string.h>

#define MAX_CLASSES_VISITED 1024

/* Whether a constructor's only parameter beside `this` is a reference to its own class. */
static bool copies_or_moves(const struct type *class, Dwarf_Die *constructor)
{
	Dwarf_Die child;
	unsigned count = 0;
	bool takes_class = false;

	for_each_child (&child, constructor) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    die_flag(&child, DW_AT_artificial))
			continue;
		struct type type = type_resolve(dwarf_type_of(class->context, &child));
		count++;
		takes_class = type.is_reference &&
			      g_strcmp0(type_resolve(type_next(&type)).name, class->name) == 0;
	}
	return count == 1 && takes_class;
}

/* The Itanium ABI's rule, for a compiler that does not state the outcome. */
static bool has_special_members(const struct type *class)
{
	Dwarf_Die child;
	Dwarf_Die die = class->die;
	size_t length = class->name ? strcspn(class->name, "<") : 0;
	unsigned deleted = 0;
	unsigned trivial = 0;

	for_each_child (&child, &die) {
		const char *name = dwarf_diename(&child);

		if (die_read_or(&child, DW_AT_virtuality, 0))
			return true;
		if (dwarf_tag(&child) != DW_TAG_subprogram || !name ||
		    die_flag(&child, DW_AT_artificial))
			continue;

		bool copies = length && strncmp(name, class->name, length) == 0 && !name[length] &&
			      copies_or_moves(class, &child);
		if (!copies && *name != '~')
			continue;
		if (die_flag(&child, DW_AT_deleted))
			deleted += copies;
		else if (die_read_or(&child, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
			trivial += copies;
		else
			return true;
	}
	return deleted && !trivial;
}

static bool by_reference(struct type type, unsigned *visited)
{
	if (++*visited > MAX_CLASSES_VISITED)
		return false;
	type = type_complete(type);
	if (type.kind == TYPE_ARRAY)
		return by_reference(type_next(&type), visited);
	if (type.kind != TYPE_STRUCT || !type.die.addr)
		return false;

	uint64_t stated;
	if (die_read(&type.die, DW_AT_calling_convention, &stated))
		return stated == DW_CC_pass_by_reference;
	if (has_special_members(&type))
		return true;

	g_autoptr(GArray) list = type_members(&type);
	for (unsigned i = 0; i < list->len; i++)
		if (by_reference(g_array_index(list, struct member, i).type, visited))
			return true;
	return false;
}

bool class_is_passed_by_reference(const struct type *type)
{
	unsigned visited = 0;

	return by_reference(*type, &visited);
}

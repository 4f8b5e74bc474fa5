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
#define MAX_CONSTRAINED 8

/* The type of a constructor's one parameter beside `this`, if that refers to its class; or NULL. */
static const void *copied_type(const struct type *class, Dwarf_Die *member)
{
	const char *name = dwarf_diename(member);
	size_t length = class->name ? strcspn(class->name, "<") : 0;
	struct type type = {0};
	Dwarf_Die child;
	unsigned count = 0;

	if (dwarf_tag(member) != DW_TAG_subprogram || !name || !length ||
	    strncmp(name, class->name, length) != 0 || name[length])
		return NULL;
	for_each_child (&child, member) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    die_flag(&child, DW_AT_artificial))
			continue;
		type = type_resolve(dwarf_type_of(class->context, &child));
		count++;
	}
	return count == 1 && type.is_reference &&
			       g_strcmp0(type_resolve(type_next(&type)).name, class->name) == 0
		       ? type.die.addr
		       : NULL;
}

static bool is_defaulted(Dwarf_Die *member)
{
	return die_read_or(member, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class;
}

/*
 * Two constructors with one signature have `requires` clauses, of which DWARF says nothing. As in
 * std::optional, they choose the default one where the members are trivial, so those decide.
 */
static bool has_default_for(const struct type *class, const void *copied)
{
	Dwarf_Die child;
	Dwarf_Die die = class->die;

	for_each_child (&child, &die)
		if (is_defaulted(&child) && !die_flag(&child, DW_AT_deleted) &&
		    !die_flag(&child, DW_AT_artificial) && copied_type(class, &child) == copied)
			return true;
	return false;
}

/* The Itanium ABI's rule, for a compiler that does not state the outcome. */
static bool has_special_members(const struct type *class)
{
	Dwarf_Die child;
	Dwarf_Die die = class->die;
	unsigned deleted = 0;
	unsigned trivial = 0;
	unsigned constrained = 0;

	for_each_child (&child, &die) {
		const char *name = dwarf_diename(&child);

		if (die_read_or(&child, DW_AT_virtuality, 0))
			return true;
		if (dwarf_tag(&child) != DW_TAG_subprogram || !name ||
		    die_flag(&child, DW_AT_artificial))
			continue;

		const void *copied = copied_type(class, &child);
		if (!copied && *name != '~')
			continue;
		if (die_flag(&child, DW_AT_deleted))
			deleted += copied != NULL;
		else if (is_defaulted(&child))
			trivial += copied != NULL;
		else if (!copied || ++constrained > MAX_CONSTRAINED ||
			 !has_default_for(class, copied))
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

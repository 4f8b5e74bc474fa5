#include "resolver/value/type/base_class.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/dwarf_type.h"

#include <dwarf.h>

#define MAX_BASES_VISITED 256

struct base_search {
	struct type base;
	struct base_place place;
	unsigned visited;
};

/* Each unit has its own entry for a class, and a name lacks its namespace. */
static bool is_same_class(struct type *one, struct type *other)
{
	return one->name && g_strcmp0(one->name, other->name) == 0 && one->size == other->size &&
	       die_line(&one->die) == die_line(&other->die);
}

static void search_bases(struct type derived, uint64_t offset, bool is_virtual,
			 struct base_search *search)
{
	Dwarf_Die child;

	if (derived.kind != TYPE_STRUCT || !derived.die.addr)
		return;
	for_each_child (&child, &derived.die) {
		if (dwarf_tag(&child) != DW_TAG_inheritance ||
		    ++search->visited > MAX_BASES_VISITED)
			continue;

		struct type base = type_complete(dwarf_type_of(derived.context, &child));
		uint64_t own = 0;
		bool moves = is_virtual || (dwarf_hasattr(&child, DW_AT_data_member_location) &&
					    !die_read(&child, DW_AT_data_member_location, &own));

		if (base.die.addr && is_same_class(&base, &search->base))
			search->place =
				(struct base_place){search->place.count + 1, moves, offset + own};
		else
			search_bases(base, offset + own, moves, search);
	}
}

struct base_place base_class_place(struct type derived, struct type base)
{
	struct base_search search = {.base = type_complete(base)};

	if (search.base.kind == TYPE_STRUCT && search.base.die.addr)
		search_bases(type_complete(derived), 0, false, &search);
	return search.place;
}

#include "resolver/value/location/members.h"

#include "resolver/value/type/alloc_hider.h"
#include "resolver/value/type/complete.h"

/* Bounds the work on a corrupt type. */
#define MAX_STRUCTS_ENTERED 256

struct member_walk {
	GArray *members;
	unsigned ranks;
	unsigned structs;
	bool has_nameless;
};

/* A class's own members hide those of its bases. */
static void collect(struct member_walk *walk, const struct value *value)
{
	g_autoptr(GArray) members = class_members(&value->type);
	unsigned first_rank = walk->ranks;

	walk->ranks += members->len;
	for (unsigned i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);
		struct named_member named = {member->name, value_member(value, member),
					     member->is_elsewhere, first_rank + i};
		struct type *type = &named.value.type;

		if (!member->name && !member->is_elsewhere &&
		    ++walk->structs <= MAX_STRUCTS_ENTERED) {
			*type = type_complete(*type);
			if (type->kind == TYPE_STRUCT && !type->is_declaration) {
				collect(walk, &named.value);
				continue;
			}
		}
		if (member->name || !walk->has_nameless)
			g_array_append_val(walk->members, named);
		walk->has_nameless |= !member->name;
	}
}

static int compare_ranks(struct named_member *const *one, struct named_member *const *other)
{
	return (int)(*one)->rank - (int)(*other)->rank;
}

/* `numbers` has each name that is taken, with the last number that was put after it. */
static void rename_hidden(struct named_member *member, GHashTable *numbers)
{
	const char *name = member->name;
	unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name)) + 1;

	if (number > 1) {
		do
			member->name =
				arena_printf(value_arena(&member->value), "%s_%u", name, number++);
		while (g_hash_table_contains(numbers, member->name));
		number--;
	}
	g_hash_table_insert(numbers, (char *)name, GUINT_TO_POINTER(number));
}

GArray *value_members(const struct value *value)
{
	struct member_walk walk = {.members =
					   g_array_new(FALSE, FALSE, sizeof(struct named_member))};
	g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) named = g_ptr_array_new();

	collect(&walk, value);
	for (unsigned i = 0; i < walk.members->len; i++) {
		struct named_member *member = &g_array_index(walk.members, struct named_member, i);

		if (!member->name)
			continue;
		g_hash_table_insert(numbers, (char *)member->name, NULL);
		g_ptr_array_add(named, member);
	}
	g_ptr_array_sort(named, (GCompareFunc)compare_ranks);
	for (unsigned i = 0; i < named->len; i++)
		rename_hidden(named->pdata[i], numbers);
	return walk.members;
}

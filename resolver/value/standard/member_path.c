#include "resolver/value/standard/member_path.h"

#include "resolver/value/type/alloc_hider.h"
#include "resolver/value/type/complete.h"

#include <string.h>

/* Bounds the work on a corrupt type. */
#define MAX_STRUCTS_SEARCHED 256

struct path_search {
	const char *step;
	bool completes;
	unsigned structs;
};

static struct value enter(const struct value *value, const struct member *member,
			  const struct path_search *search)
{
	struct value inner = value_member(value, member);

	inner.type = search->completes ? type_complete(inner.type) : type_resolve(inner.type);
	return inner;
}

static bool is_step(const struct member *member, const char *step)
{
	if (member->name)
		return strcmp(member->name, step) == 0;

	const char *base = type_resolve(member->type).name;
	return base && strchr(step, '<') && g_str_has_prefix(base, step);
}

static bool take_step(struct value *value, struct path_search *search)
{
	if (value->type.kind != TYPE_STRUCT || ++search->structs > MAX_STRUCTS_SEARCHED)
		return false;

	g_autoptr(GArray) members = class_members(&value->type);
	for (unsigned i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);

		if (!member->is_elsewhere && is_step(member, search->step)) {
			*value = enter(value, member, search);
			return true;
		}
	}
	for (unsigned i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);

		if (member->name || member->is_elsewhere)
			continue;

		struct value inner = enter(value, member, search);
		if (take_step(&inner, search)) {
			*value = inner;
			return true;
		}
	}
	return false;
}

bool member_at_path(struct value *value, const char *path, bool completes)
{
	g_auto(GStrv) steps = g_strsplit(path, ".", -1);

	for (char **step = steps; *step; step++)
		if (!take_step(value, &(struct path_search){.step = *step, .completes = completes}))
			return false;
	return true;
}

const struct term *member_number(const struct value *value)
{
	if (value->type.kind != TYPE_INTEGER || !value->type.size || value->type.size > 8)
		return NULL;
	return term_extend(value_read(value), value->bit_size ?: 8 * value->type.size,
			   value->type.is_signed);
}

void member_set(struct value *value, const struct term *term)
{
	value->location = location_of_term(term);
	value->bit_offset = value->bit_size = 0;
}

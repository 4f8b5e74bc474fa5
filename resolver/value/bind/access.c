/*
 * Follows one accessor of a word of `args`. `.` and `->` mean the same, since the type says whether
 * there is a pointer to follow. Members of anonymous structs and of base classes are found as in C
 * and C++. A refusal names the type and lists the members that it has.
 */
#include "resolver/value/bind/access.h"

#include "resolver/value/args/field_name.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/type_text.h"

#include <string.h>

#define MAX_MEMBERS_SHOWN 300
#define MAX_STRUCTS_SEARCHED 1024

struct member_search {
	const char *name;
	GString *others;
	unsigned shown;
	unsigned structs;
};

/* Rust calls a tuple's members __0, __1... */
static bool member_is_called(const struct member *member, const char *name)
{
	return word_means(name, member->name) ||
	       (g_str_has_prefix(member->name, "__") && g_ascii_isdigit(*name) &&
		strcmp(member->name + 2, name) == 0);
}

/* A class's own members hide those of its bases, so the anonymous ones are searched last. */
static bool find_member(struct value *value, struct member_search *search, unsigned depth)
{
	if (depth == TYPE_MAX_DEPTH || ++search->structs > MAX_STRUCTS_SEARCHED)
		return false;

	g_autoptr(GArray) members = type_members(&value->type);
	for (unsigned i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);

		if (member->name && member_is_called(member, search->name)) {
			*value = value_member(value, member);
			return true;
		}
		if (member->name && search->shown++ < MAX_MEMBERS_SHOWN)
			g_string_append_printf(search->others, " %s", member->name);
	}
	for (unsigned i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);

		if (member->name)
			continue;

		struct value inner = value_member(value, member);
		inner.type = type_complete(inner.type);
		if (inner.type.kind == TYPE_STRUCT && find_member(&inner, search, depth + 1)) {
			*value = inner;
			return true;
		}
	}
	return false;
}

static bool access_member(struct value *value, const char *name, GError **error)
{
	g_autoptr(GString) others = g_string_new(NULL);
	struct member_search search = {.name = name, .others = others};

	if (value->is_raw)
		return refuse(
			error, EINVAL,
			"it has no type, so no member `%s`; use an offset, as in +8($arg1):u32",
			name);

	g_autofree char *outer = type_text(&value->type, "");
	if (value->type.kind == TYPE_POINTER)
		*value = value_element(value, 0);
	if (value->type.kind != TYPE_STRUCT)
		return refuse(error, EINVAL, "`%s` has no members; drop `%s`", outer, name);

	g_autofree char *type_name = type_text(&value->type, "");
	if (value->type.is_declaration)
		return refuse(
			error, ENODATA,
			"the debug information only declares `%s`; use a raw fetch with an offset",
			type_name);
	return find_member(value, &search, 0) ||
	       refuse(error, EINVAL, "`%s` has no member `%s`; it has:%s%s", type_name, name,
		      others->len ? others->str : " none",
		      search.shown > MAX_MEMBERS_SHOWN ? " ..." : "");
}

static bool access_index(struct value *value, int64_t index, GError **error)
{
	const struct type *type = &value->type;
	g_autofree char *type_name = type_text(type, "");

	if (value->is_raw)
		return refuse(error, EINVAL,
			      "it has no type to index; use an offset, as in +8($arg1):u32");
	if ((type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) ||
	    !type_complete(type_next(type)).size)
		return refuse(error, EINVAL, "`%s` has no elements of a known size; drop the index",
			      type_name);
	/* An array of one element is the old way to end a struct with a flexible one. */
	if (index != (int32_t)index ||
	    (type->kind == TYPE_ARRAY &&
	     (index < 0 || (type->count > 1 && (uint64_t)index >= type->count))))
		return refuse(error, EINVAL,
			      "`%s` has no element %" G_GINT64_FORMAT "; use a smaller index",
			      type_name, index);
	*value = value_element(value, index);
	return true;
}

bool value_access(struct value *value, const struct accessor *accessor, GError **error)
{
	value->type = type_complete(value->type);
	if (value->type.is_reference)
		*value = value_element(value, 0);
	value->is_buffer = false;
	switch (accessor->kind) {
	case ACCESS_MEMBER:
		return access_member(value, accessor->member, error);
	case ACCESS_INDEX:
		return access_index(value, accessor->number, error);
	default:
		*value = value_dereference(value, value->type, (uint64_t)accessor->number,
					   accessor->kind == ACCESS_USER_LOAD);
		return true;
	}
}

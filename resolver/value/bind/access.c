/*
 * Follows one accessor of a word of `args`. `.` and `->` mean the same, since the type says whether
 * there is a pointer to follow. Members of anonymous structs and of base classes are found as in C
 * and C++, and a standard type leads on to what it holds. A refusal names the type and lists the
 * members that it has.
 */
#include "resolver/value/bind/access.h"

#include "resolver/value/args/field_name.h"
#include "resolver/value/bind/arithmetic.h"
#include "resolver/value/location/members.h"
#include "resolver/value/location/variant.h"
#include "resolver/value/standard/referent.h"
#include "resolver/value/standard/standard_access.h"
#include "resolver/value/type/alloc_hider.h"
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

static bool is_empty_class(const struct type *type)
{
	g_autoptr(GArray) members = type->kind == TYPE_STRUCT ? type_members(type) : NULL;

	return members && !members->len && !type->is_declaration;
}

/*
 * A class's own members hide those of its bases, so the anonymous ones are searched last. Where two
 * bases have the name, as in a std::tuple, an empty member gives way.
 */
static bool find_member(struct value *value, struct member_search *search, unsigned depth)
{
	if (depth == TYPE_MAX_DEPTH || ++search->structs > MAX_STRUCTS_SEARCHED)
		return false;

	g_autoptr(GArray) members = class_members(&value->type);
	for (unsigned i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);

		if (member->name && member_is_called(member, search->name)) {
			*value = value_member(value, member);
			return true;
		}
		if (member->name && search->shown++ < MAX_MEMBERS_SHOWN)
			g_string_append_printf(search->others, " %s", member->name);
	}

	struct value outer = *value;
	bool is_found = false;
	for (unsigned i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);

		if (member->name)
			continue;

		struct value inner = value_member(&outer, member);
		inner.type = type_complete(inner.type);
		if (inner.type.kind == TYPE_STRUCT && find_member(&inner, search, depth + 1)) {
			*value = inner;
			is_found = true;
			if (!is_empty_class(&inner.type))
				break;
		}
	}
	return is_found;
}

/* By the name under which a default shows it, such as `id_2`. */
static bool find_hidden_member(struct value *value, const char *name)
{
	g_autoptr(GArray) members = value_members(value);

	for (unsigned i = 0; i < members->len; i++) {
		const struct named_member *member = &g_array_index(members, struct named_member, i);

		if (g_strcmp0(member->name, name) == 0) {
			*value = member->value;
			return true;
		}
	}
	return false;
}

static bool find_variant(struct value *value, struct member_search *search)
{
	owned(variant_part) part = variant_part_of(&value->type);

	for (unsigned i = 0; part && i < part->variants->len; i++) {
		const struct member *member = &variant_at(part, i)->member;

		if (member_is_called(member, search->name)) {
			*value = value_variant(value, part, i);
			return true;
		}
		if (search->shown++ < MAX_MEMBERS_SHOWN)
			g_string_append_printf(search->others, " %s", member->name);
	}
	return false;
}

/* A variant without data would give no field at all. */
static bool check_variant(const struct value *variant, GError **error)
{
	g_autoptr(GArray) members = type_members(&variant->type);

	return members->len ||
	       refuse(error, EINVAL, "`%s` holds nothing; drop it, and compare with it in filter",
		      variant->type.name);
}

static bool access_member(struct value *value, const char *name, unsigned depth, GError **error)
{
	g_autoptr(GString) others = g_string_new(NULL);
	struct member_search search = {.name = name, .others = others};

	if (value->is_raw)
		return refuse(error, EINVAL,
			      "it has no type, so no member `%s`; cast it, or use an offset, as in "
			      "+8($arg1):u32",
			      name);

	g_autofree char *outer = type_text(&value->type, "");
	standard_follow(value);
	if (value->type.kind == TYPE_POINTER)
		*value = value_element(value, 0);
	standard_follow(value);
	if (value->type.kind != TYPE_STRUCT)
		return refuse(error, EINVAL, "`%s` has no members; drop `%s`", outer, name);

	g_autofree char *type_name = type_text(&value->type, "");
	if (value->type.is_declaration && standard_has_name(&value->type))
		return standard_refuse_declared(&value->type, error);
	if (value->type.is_declaration)
		return refuse(
			error, ENODATA,
			"the debug information only declares `%s`; use a raw fetch with an offset",
			type_name);
	if (find_variant(value, &search))
		return check_variant(value, error);
	if (find_member(value, &search, 0) || find_hidden_member(value, name) ||
	    standard_member(value, name))
		return true;
	if (depth < TYPE_MAX_DEPTH && (standard_content(value) || standard_unwrap(value)))
		return access_member(value, name, depth + 1, error);
	return refuse(error, EINVAL, "`%s` has no member `%s`; it has:%s%s%s", type_name, name,
		      others->len ? others->str : " none",
		      search.shown > MAX_MEMBERS_SHOWN ? " ..." : "", standard_member_names(value));
}

static bool check_elements(const struct value *value, GError **error)
{
	const struct type *type = &value->type;
	g_autofree char *type_name = type_text(type, "");

	if (value->is_raw)
		return refuse(error, EINVAL,
			      "it has no type to index; use an offset, as in +8($arg1):u32");
	if (type->is_declaration && standard_has_name(type))
		return standard_refuse_declared(type, error);
	if ((type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) ||
	    !type_complete(type_next(type)).size)
		return refuse(error, EINVAL, "`%s` has no elements of a known size; drop the index",
			      type_name);
	return true;
}

/* An array of one element is the old way to end a struct with a flexible one. */
static bool has_length(const struct type *array)
{
	return array->count > 1;
}

static bool access_index(struct value *value, int64_t index, GError **error)
{
	const struct type *type = &value->type;
	g_autofree char *type_name = type_text(type, "");

	if (!check_elements(value, error))
		return false;
	if (index != (int32_t)index ||
	    (type->kind == TYPE_ARRAY &&
	     (index < 0 || (has_length(type) && (uint64_t)index >= type->count))))
		return refuse(error, EINVAL,
			      "`%s` has no element %" G_GINT64_FORMAT "; use a smaller index",
			      type_name, index);
	*value = value_element(value, index);
	return true;
}

static bool index_by(struct value *value, const struct term *number, GError **error)
{
	struct value referent = *value;

	standard_follow(&referent);
	if (value_enter_option(&referent))
		*value = referent;
	if (standard_index(value, number))
		return true;
	standard_open(value);
	if (number->kind == TERM_CONSTANT)
		return access_index(value, (int64_t)number->number, error);
	if (!check_elements(value, error))
		return false;
	if (value->type.kind == TYPE_ARRAY)
		number = term_with(OPERATION_BELOW, number,
				   has_length(&value->type) ? value->type.count : INT32_MAX);
	*value = value_element_at(value, number);
	return true;
}

bool value_index(struct value *value, const struct value *index, GError **error)
{
	const struct term *number;

	if (!value_integer(index, &number, error))
		return false;
	value_settle(value);
	value->is_buffer = false;
	value_add_guards(value, index->guards);
	return index_by(value, number, error);
}

bool value_load(const struct pc_context *context, struct value *value, const struct accessor *load,
		GError **error)
{
	struct value pointer = *value;

	if (!value_as_address(context, &pointer, error))
		return false;
	*value = value_dereference(&pointer, type_word(context->arch->word_size),
				   (uint64_t)load->number, load->kind == ACCESS_USER_LOAD);
	value->is_raw = true;
	return true;
}

bool value_access(struct value *value, const struct accessor *accessor, GError **error)
{
	value_settle(value);
	value->is_buffer = false;
	return accessor->kind == ACCESS_MEMBER
		       ? access_member(value, accessor->member, 0, error)
		       : index_by(value, term_constant(value_arena(value), accessor->number),
				  error);
}

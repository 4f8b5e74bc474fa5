#include "resolver/value/value.h"

#include <string.h>

#define MAX_MEMBERS_SHOWN 300
#define MAX_STRUCTS_SEARCHED 1024

struct pool *value_pool(const struct value *value)
{
	return value->location.pieces->term->pool;
}

struct value value_raw(const struct pc_context *context, struct location location)
{
	return (struct value){
		.type = type_word(context->arch->word_size), .location = location, .is_raw = true};
}

const struct term *value_read(const struct value *value)
{
	if (!value->bit_size && (value->type.size < 1 || value->type.size > 8))
		return term_unknown(value_pool(value), "its size is not that of a number");
	return location_read(value->location, value->bit_offset,
			     value->bit_size ?: 8 * value->type.size);
}

const struct term *value_address(const struct value *value, bool *in_user_memory)
{
	const struct piece *piece =
		location_piece(value->location, value->bit_offset, MAX(8 * value->type.size, 1));

	*in_user_memory = piece && piece->in_user_memory;
	if (piece && piece->term->kind == TERM_UNKNOWN)
		return piece->term;
	if (!piece || !piece->in_memory || value->bit_size)
		return term_unknown(value_pool(value), "it is not in memory here");
	return term_add(piece->term, (value->bit_offset - piece->bit_offset) / 8);
}

struct value value_member(const struct value *value, const struct member *member)
{
	struct value inner = *value;

	inner.type = member->type;
	inner.bit_offset += member->bit_offset;
	inner.bit_size = member->bit_size;
	if (member->is_elsewhere || inner.bit_offset >= LOCATION_MAX_BITS) {
		inner.location =
			location_unknown(value_pool(value), "its offset is decided at run time");
		inner.bit_offset = inner.bit_size = 0;
	}
	return inner;
}

static struct value follow(const struct value *pointer, struct type type, uint64_t offset,
			   bool in_user_memory)
{
	const struct piece *piece = location_piece(pointer->location, pointer->bit_offset, 1);
	const struct term *address = value_read(pointer);
	struct value target = {.type = type,
			       .guards = pointer->guards,
			       .is_raw = pointer->is_raw,
			       .maybe_error = pointer->maybe_error};

	if (piece && piece->pointee && piece->pointee_offset + offset < LOCATION_MAX_BITS / 8) {
		target.location = *piece->pointee;
		target.bit_offset = 8 * (piece->pointee_offset + offset);
		return target;
	}
	if (address->kind == TERM_CONSTANT && !address->number)
		address = term_unknown(address->pool, "it is behind a null pointer");
	target.location = location_in_memory(term_add(address, offset), in_user_memory);
	target.guards = pool_copy(address->pool, &(struct guard){address, pointer->guards},
				  sizeof(struct guard));
	return target;
}

struct value value_element(const struct value *value, int64_t index)
{
	struct type type = type_complete(type_next(&value->type));
	uint64_t offset = (uint64_t)index * type.size;
	struct value element = *value;
	bool in_user_memory;

	if (value->type.kind == TYPE_POINTER)
		return follow(value, type, offset, false);
	element.type = type;
	if (index >= 0 && (uint64_t)index < value->type.count) {
		element.bit_offset += 8 * offset;
		return element;
	}

	const struct term *start = value_address(value, &in_user_memory);
	element.location = location_in_memory(term_add(start, offset), in_user_memory);
	element.bit_offset = 0;
	return element;
}

struct search {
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
static bool find_member(struct value *value, struct search *search, unsigned depth)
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

static bool step_member(struct value *value, const char *name, GError **error)
{
	g_autoptr(GString) others = g_string_new(NULL);
	struct search search = {.name = name, .others = others};

	if (value->is_raw)
		return refuse(
			error, EINVAL,
			"it has no type, so no member `%s`; use an offset, as in +8($arg1):u32",
			name);

	g_autofree char *outer = type_spell(&value->type, "");
	if (value->type.kind == TYPE_POINTER)
		*value = value_element(value, 0);
	if (value->type.kind != TYPE_STRUCT)
		return refuse(error, EINVAL, "`%s` has no members; drop `%s`", outer, name);

	g_autofree char *spelling = type_spell(&value->type, "");
	if (value->type.is_declaration)
		return refuse(
			error, ENODATA,
			"the debug information only declares `%s`; use a raw fetch with an offset",
			spelling);
	return find_member(value, &search, 0) ||
	       refuse(error, EINVAL, "`%s` has no member `%s`; it has:%s%s", spelling, name,
		      others->len ? others->str : " none",
		      search.shown > MAX_MEMBERS_SHOWN ? " ..." : "");
}

static bool step_index(struct value *value, int64_t index, GError **error)
{
	const struct type *type = &value->type;
	g_autofree char *spelling = type_spell(type, "");

	if (value->is_raw)
		return refuse(error, EINVAL,
			      "it has no type to index; use an offset, as in +8($arg1):u32");
	if ((type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) ||
	    !type_complete(type_next(type)).size)
		return refuse(error, EINVAL, "`%s` has no elements of a known size; drop the index",
			      spelling);
	/* An array of one element is the old way to end a struct with a flexible one. */
	if (index != (int32_t)index ||
	    (type->kind == TYPE_ARRAY &&
	     (index < 0 || (type->count > 1 && (uint64_t)index >= type->count))))
		return refuse(error, EINVAL,
			      "`%s` has no element %" G_GINT64_FORMAT "; use a smaller index",
			      spelling, index);
	*value = value_element(value, index);
	return true;
}

bool value_step(struct value *value, const struct step *step, GError **error)
{
	value->type = type_complete(value->type);
	if (value->type.is_reference)
		*value = value_element(value, 0);
	value->is_buffer = false;
	switch (step->kind) {
	case STEP_MEMBER:
		return step_member(value, step->member, error);
	case STEP_INDEX:
		return step_index(value, step->number, error);
	default:
		*value = follow(value, value->type, (uint64_t)step->number,
				step->kind == STEP_USER_LOAD);
		return true;
	}
}

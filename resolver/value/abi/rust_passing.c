/*
 * rustc represents each type as nothing, a scalar, a pair of scalars or a block of memory, and
 * passes it accordingly. DWARF does not say which, but it follows from the layout, by the rules
 * that are repeated here.
 *
 * DWARF also leaves out two things on which it depends. A struct around one scalar is that scalar,
 * unless it is #[repr(C)]. And an `extern "C"` function looks like any other, so the rules are
 * applied only where the name is mangled and some type has no counterpart in C.
 */
#include "resolver/value/abi/rust_passing.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/variant_part.h"

#include <dwarf.h>
#include <string.h>

#define WORD sizeof(uint64_t)
#define LARGEST_PAIR (4 * WORD) /* of two u128 */
#define MOST_TYPES_VISITED 1024

/* Releases of rustc 1. Before the first, a block of two words was passed in registers. */
#define FIRST_RELEASE 63
#define FIRST_WITH_MIXED_PAIRS 78 /* as Result<u32, i32> and Result<usize, &T> are */

struct primitive {
	struct scalar scalar;
	bool is_signed;
	bool is_pointer;
};

struct representation {
	enum {
		REPRESENTED_SOMEHOW,
		REPRESENTED_AS_SCALARS,
		REPRESENTED_IN_MEMORY,
	} kind;
	unsigned count;
	struct primitive primitives[2];
	bool may_be_in_memory; /* instead, if some struct in it is #[repr(C)] */
};

struct rust_walk {
	unsigned release;
	bool knows_library; /* it takes the time to tell the standard library's structs */
	unsigned visited;
};

static const struct representation somehow = {.kind = REPRESENTED_SOMEHOW};
static const struct representation in_memory = {.kind = REPRESENTED_IN_MEMORY};

static struct representation represent(struct rust_walk *walk, struct type type);

static bool has_only_0_and_1(const struct type *type)
{
	g_autoptr(GArray) enumerators = type_enumerators(type);
	uint64_t bits = 0;

	for (unsigned i = 0; i < enumerators->len; i++)
		bits |= (uint64_t)g_array_index(enumerators, struct enumerator, i).value;
	return bits == 1;
}

static struct representation represent_scalar(const struct type *type)
{
	struct scalar scalar = {
		.size = type->size,
		.is_float = type->kind == TYPE_FLOAT,
		.is_bit = type->kind == TYPE_BOOL ||
			  (type->kind == TYPE_ENUM && type->size == 1 && has_only_0_and_1(type)),
	};

	if (type->kind < TYPE_INTEGER || type->kind > TYPE_POINTER || type->size > WORD)
		return somehow;
	return (struct representation){
		REPRESENTED_AS_SCALARS, 1,
		.primitives = {{scalar, type->is_signed, type->kind == TYPE_POINTER}}};
}

/* The scalars of a struct or a variant, before it is known whether they fill it. */
static struct representation represent_members(struct rust_walk *walk, const struct type *type)
{
	g_autoptr(GArray) members = type_members(type);
	struct representation all = {.kind = REPRESENTED_AS_SCALARS};
	unsigned count = 0;

	for (unsigned i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);
		struct representation one = represent(walk, member->type);

		count += one.kind == REPRESENTED_AS_SCALARS ? one.count : 1;
		if (one.kind == REPRESENTED_IN_MEMORY || count > 2)
			return in_memory;
		if (one.kind == REPRESENTED_SOMEHOW)
			all.kind = REPRESENTED_SOMEHOW;
		all.may_be_in_memory |= one.may_be_in_memory;
		for (unsigned j = 0; j < one.count; j++) {
			all.primitives[all.count] = one.primitives[j];
			all.primitives[all.count++].scalar.offset += member->bit_offset / 8;
		}
	}
	if (all.kind == REPRESENTED_SOMEHOW)
		return somehow;
	if (all.count == 2 && all.primitives[0].scalar.offset > all.primitives[1].scalar.offset)
		return (struct representation){REPRESENTED_AS_SCALARS,
					       2,
					       {all.primitives[1], all.primitives[0]},
					       all.may_be_in_memory};
	return all;
}

/* Scalars stand for a type only if it has the layout that they would have by themselves. */
static struct representation if_filling(struct representation scalars, const struct type *type)
{
	const struct scalar *first = &scalars.primitives[0].scalar;
	const struct scalar *second = &scalars.primitives[1].scalar;

	if (scalars.kind != REPRESENTED_AS_SCALARS)
		return scalars;
	if (!type->alignment)
		return somehow;

	unsigned alignment = scalars.count == 2 ? MAX(first->size, second->size) : first->size;
	bool fills = scalars.count && !first->offset && type->alignment == alignment &&
		     type->size == (uint64_t)scalars.count * alignment &&
		     (scalars.count == 1 || second->offset == alignment);
	return fills ? scalars : in_memory;
}

/* Of its structs around one scalar, only the atomic ones are #[repr(C)]. */
static bool is_of_library(const struct type *type)
{
	static const char *const crates[] = {"core", "alloc", "std", NULL};
	g_autofree Dwarf_Die *scopes = NULL;
	Dwarf_Die die = type->die;
	int count = dwarf_getscopes_die(&die, &scopes);

	return count > 2 && !g_str_has_prefix(type->name, "Atomic") &&
	       g_strv_contains(crates, dwarf_diename(&scopes[count - 2]) ?: "");
}

static struct representation represent_struct(struct rust_walk *walk, const struct type *type)
{
	struct representation scalars = if_filling(represent_members(walk, type), type);

	if (scalars.count == 1 && !strchr("({", *type->name) &&
	    !(walk->knows_library && is_of_library(type)))
		scalars.may_be_in_memory = true;
	return scalars;
}

static bool has_data(const struct type *variant)
{
	g_autoptr(GArray) members = type_members(variant);

	for (unsigned i = 0; i < members->len; i++)
		if (type_complete(g_array_index(members, struct member, i).type).size)
			return true;
	return false;
}

static struct representation represent_niched(struct rust_walk *walk, const struct type *type,
					      const struct variant_part *part)
{
	const struct type_variant *filled = variant_default(part);

	for (unsigned i = 0; i < part->variants->len; i++)
		if (variant_at(part, i) != filled && has_data(&variant_at(part, i)->member.type))
			return in_memory;

	struct representation scalars =
		if_filling(represent_members(walk, &filled->member.type), type);
	for (unsigned i = 0; part->tag.type.size && i < scalars.count; i++)
		if (8 * (uint64_t)scalars.primitives[i].scalar.offset == part->tag.bit_offset)
			scalars.primitives[i].scalar.is_bit = false;
	return scalars;
}

static bool share_a_register(const struct rust_walk *walk, const struct primitive *one,
			     const struct primitive *other)
{
	return one->scalar.offset == other->scalar.offset &&
	       one->scalar.size == other->scalar.size &&
	       one->scalar.is_float == other->scalar.is_float &&
	       (walk->release >= FIRST_WITH_MIXED_PAIRS ||
		(one->is_signed == other->is_signed && one->is_pointer == other->is_pointer));
}

/* The tag makes a pair with the data, if that is the same scalar in each variant that has any. */
static struct representation represent_tagged(struct rust_walk *walk, const struct type *type,
					      const struct variant_part *part)
{
	struct representation pair = represent_scalar(&part->tag.type);
	struct primitive *common = &pair.primitives[1];
	bool is_sure = pair.kind == REPRESENTED_AS_SCALARS;
	uint64_t tag_bits = 0;

	for (unsigned i = 0; i < part->variants->len; i++) {
		const struct type_variant *variant = variant_at(part, i);
		struct representation data = represent_members(walk, &variant->member.type);

		tag_bits |= variant->discriminant;
		is_sure &= data.kind != REPRESENTED_SOMEHOW;
		if (data.kind == REPRESENTED_IN_MEMORY || data.count > 1 ||
		    (data.count && pair.count == 2 &&
		     !share_a_register(walk, common, data.primitives)))
			return in_memory;
		if (!data.count)
			continue;
		data.primitives->scalar.is_bit &= pair.count < 2 || common->scalar.is_bit;
		*common = data.primitives[0];
		pair.count = 2;
		pair.may_be_in_memory |= data.may_be_in_memory;
	}
	pair.primitives[0].scalar.offset = part->tag.bit_offset / 8;
	pair.primitives[0].scalar.is_bit = part->tag.type.size == 1 && tag_bits == 1;
	return is_sure ? if_filling(pair, type) : somehow;
}

static struct representation represent_enum(struct rust_walk *walk, const struct type *type)
{
	owned(variant_part) part = variant_part_of(type);

	/* A coroutine has variants too, and rules of its own. */
	if (!part || *type->name == '{')
		return somehow;
	return variant_default(part) ? represent_niched(walk, type, part)
				     : represent_tagged(walk, type, part);
}

static struct representation represent(struct rust_walk *walk, struct type type)
{
	type = type_complete(type);
	if (++walk->visited > MOST_TYPES_VISITED || type.kind == TYPE_UNKNOWN ||
	    type.is_declaration)
		return somehow;
	if (!type.size)
		return (struct representation){.kind = REPRESENTED_AS_SCALARS};
	if (type.kind == TYPE_ARRAY || type.size > LARGEST_PAIR)
		return in_memory;
	if (type.kind != TYPE_STRUCT)
		return represent_scalar(&type);
	if (!type.name || dwarf_tag(&type.die) == DW_TAG_union_type)
		return somehow;
	return type_has_variants(&type) ? represent_enum(walk, &type)
					: represent_struct(walk, &type);
}

/* A block of up to a word is passed as an integer. */
static bool is_one_integer(const struct representation *representation)
{
	return representation->count == 1 && !representation->primitives->scalar.is_float;
}

static bool is_in_doubt(const struct representation *representation)
{
	return representation->may_be_in_memory && !is_one_integer(representation);
}

static struct representation represent_whole(unsigned release, const struct type *type)
{
	struct representation found = represent(&(struct rust_walk){.release = release}, *type);

	if (!is_in_doubt(&found))
		return found;
	return represent(&(struct rust_walk){release, .knows_library = true}, *type);
}

/* A tuple, a pointer with a length, a Vec or an enum with data, or what holds one. */
static bool is_foreign_to_c(unsigned release, struct type type, unsigned *visited)
{
	type = type_complete(type);
	if (type.kind != TYPE_STRUCT || !type.name || !type.size || ++*visited > MOST_TYPES_VISITED)
		return false;
	if (strchr("(&*{", *type.name) || g_str_has_prefix(type.name, "Vec<") ||
	    g_str_has_prefix(type.name, "alloc::boxed::Box<"))
		return true;
	if (type_has_variants(&type))
		return represent(&(struct rust_walk){.release = release}, type).count != 1;

	g_autoptr(GArray) members = type_members(&type);
	for (unsigned i = 0; i < members->len; i++)
		if (is_foreign_to_c(release, g_array_index(members, struct member, i).type,
				    visited))
			return true;
	return false;
}

static bool any_is_foreign_to_c(unsigned release, const GArray *variables)
{
	for (unsigned i = 0; i < variables->len; i++)
		if (is_foreign_to_c(release, variable_at(variables, i)->value.type, &(unsigned){0}))
			return true;
	return false;
}

static bool has_rust_convention(const struct variable_scope *scope, unsigned release)
{
	const char *name = die_linkage_name(scope->frame.context->function) ?: "";

	return (g_str_has_prefix(name, "_ZN") || g_str_has_prefix(name, "_R")) &&
	       (any_is_foreign_to_c(release, scope->parameters) ||
		any_is_foreign_to_c(release, scope->results));
}

static void describe(struct shape *shape, const struct representation *found, bool is_rust)
{
	if (found->kind == REPRESENTED_SOMEHOW) {
		shape->is_unknown |= shape->size > 2 * WORD;
	} else if (found->kind == REPRESENTED_IN_MEMORY) {
		shape->passing = is_rust ? PASSING_BLOCK : PASSING_UNTOLD;
		shape->is_opaque = true;
	} else if (!is_in_doubt(found) && (is_rust || !shape->size || is_one_integer(found))) {
		shape->passing = PASSING_SCALARS;
		shape->scalar_count = found->count;
		for (unsigned i = 0; i < found->count; i++)
			shape->scalars[i] = found->primitives[i].scalar;
	}
}

/* The methods of Fn, FnMut and FnOnce take a tuple in DWARF, but its members in the code. */
static bool spreads_tuple(const struct variable_scope *scope)
{
	const char *name = die_string(scope->frame.context->function, DW_AT_name) ?: "";

	return scope->parameters->len == 2 &&
	       g_str_has_prefix(variable_at(scope->parameters, 1)->value.type.name ?: "", "(") &&
	       g_regex_match_simple("^call(_mut|_once)?(<|$)", name, 0, 0);
}

void describe_rust_passing(const struct variable_scope *scope,
			   const struct compiler_traits *compilation, struct call *call)
{
	unsigned release = compilation->rust_release;

	if (release < FIRST_RELEASE || call->arch->word_size != WORD)
		return;

	bool is_rust = has_rust_convention(scope, release);
	for (unsigned i = 0; i < call->parameter_count + call->result_count; i++) {
		bool is_result = i == call->parameter_count;
		const struct variable *variable = is_result ? variable_at(scope->results, 0)
							    : variable_at(scope->parameters, i);
		struct representation found = represent_whole(release, &variable->value.type);

		describe(is_result ? &call->results->shape : &call->parameters[i].shape, &found,
			 is_rust);
	}
	if (spreads_tuple(scope))
		call->parameters[1].shape = (struct shape){.is_unknown = true};
}

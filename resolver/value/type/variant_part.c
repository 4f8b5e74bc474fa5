#include "resolver/value/type/variant_part.h"

#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <string.h>

#define MOST_VARIANTS 4096
#define MOST_TYPES_VISITED 1024

static bool find_variant_part(const struct type *type, Dwarf_Die *part)
{
	Dwarf_Die die = type->die;

	if (type->kind != TYPE_STRUCT || type->keyword || !die.addr)
		return false;
	for_each_child (part, &die)
		if (dwarf_tag(part) == DW_TAG_variant_part)
			return true;
	return false;
}

bool type_has_variants(const struct type *type)
{
	return find_variant_part(type, &(Dwarf_Die){0});
}

/* A variant part holds its tag as a struct holds a member, and so does a variant its data. */
static bool find_only_member(const struct type *type, const Dwarf_Die *holder,
			     struct member *member)
{
	struct type as_struct = *type;

	as_struct.die = *holder;

	g_autoptr(GArray) members = type_members(&as_struct);
	if (members->len != 1)
		return false;
	*member = g_array_index(members, struct member, 0);
	member->type = type_resolve(member->type);
	return !member->is_elsewhere && !member->bit_size;
}

/* Of a tag of 128 bits, only the low half is kept. */
static bool read_discriminant(Dwarf_Attribute *attribute, const struct type *tag, uint64_t *number)
{
	Dwarf_Sword with_sign;
	Dwarf_Block block;

	if (dwarf_formblock(attribute, &block) == 0 && block.length >= sizeof(*number))
		memcpy(number, block.data, sizeof(*number));
	else if (tag->is_signed && dwarf_formsdata(attribute, &with_sign) == 0)
		*number = (uint64_t)with_sign;
	else if (dwarf_formudata(attribute, number) != 0)
		return false;
	return operation_apply(OPERATION_EXTEND, *number, 8 * MIN(tag->size, sizeof(*number)),
			       number);
}

static bool is_uninhabited(const struct type *type, unsigned *visited);

static bool has_inhabited_variant(const struct type *type, Dwarf_Die *part, unsigned *visited)
{
	struct member member;
	Dwarf_Die child;

	for_each_child (&child, part)
		if (dwarf_tag(&child) == DW_TAG_variant &&
		    (!find_only_member(type, &child, &member) ||
		     !is_uninhabited(&member.type, visited)))
			return true;
	return false;
}

/* As `!` and Infallible are, and all that holds one. */
static bool is_uninhabited(const struct type *type, unsigned *visited)
{
	Dwarf_Die part;

	if (type->kind != TYPE_STRUCT || ++*visited > MOST_TYPES_VISITED)
		return !g_strcmp0(type->name, "!");
	if (find_variant_part(type, &part))
		return !has_inhabited_variant(type, &part, visited);

	g_autoptr(GArray) members = type_members(type);
	for (unsigned i = 0; i < members->len; i++)
		if (is_uninhabited(&g_array_index(members, struct member, i).type, visited))
			return true;
	return false;
}

static bool add_variant(struct variant_part *part, const struct type *type, Dwarf_Die *die,
			unsigned *visited)
{
	struct type_variant variant = {0};
	Dwarf_Attribute attribute;

	if (!find_only_member(type, die, &variant.member) ||
	    variant.member.type.kind != TYPE_STRUCT || !variant.member.type.name ||
	    dwarf_hasattr(die, DW_AT_discr_list) || part->variants->len == MOST_VARIANTS)
		return false;

	/* A coroutine's states are numbered as members, and have names only as types. */
	variant.member.name = variant.member.type.name;
	variant.is_default = !dwarf_attr(die, DW_AT_discr_value, &attribute);
	if (!part->tag.type.size && is_uninhabited(&variant.member.type, visited))
		return true;
	if (variant.is_default
		    ? variant_default(part) != NULL
		    : !part->tag.type.size || !read_discriminant(&attribute, &part->tag.type,
								 &variant.discriminant))
		return false;
	g_array_append_val(part->variants, variant);
	return true;
}

struct variant_part *variant_part_of(const struct type *type)
{
	owned(variant_part) part = g_new0(struct variant_part, 1);
	unsigned visited = 0;
	Dwarf_Die die, child;

	part->variants = g_array_new(FALSE, FALSE, sizeof(struct type_variant));
	if (!find_variant_part(type, &die) ||
	    (dwarf_hasattr(&die, DW_AT_discr) &&
	     (!find_only_member(type, &die, &part->tag) || part->tag.type.kind != TYPE_INTEGER ||
	      !part->tag.type.size)))
		return NULL;
	for_each_child (&child, &die)
		if (dwarf_tag(&child) == DW_TAG_variant &&
		    !add_variant(part, type, &child, &visited))
			return NULL;
	return g_steal_pointer(&part);
}

void variant_part_free(struct variant_part *part)
{
	g_array_unref(part->variants);
	g_free(part);
}

const struct type_variant *variant_default(const struct variant_part *part)
{
	for (unsigned i = 0; i < part->variants->len; i++)
		if (variant_at(part, i)->is_default)
			return variant_at(part, i);
	return NULL;
}

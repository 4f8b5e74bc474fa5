/*
 * An enum's tag is either a member of its own, or lies in a niche: a member of one variant's data,
 * which gives to the other variants a run of values that it cannot have. Any value outside that run
 * means the variant with the data.
 */
#include "resolver/value/location/variant.h"

#include "resolver/value/type/complete.h"

struct niche {
	uint64_t first;
	uint64_t length;
};

static unsigned tag_bits(const struct variant_part *part)
{
	return 8 * MIN(part->tag.type.size, sizeof(uint64_t));
}

/* The run can wrap around. */
static uint64_t distance(const struct variant_part *part, uint64_t from, uint64_t to)
{
	return (to - from) & (UINT64_MAX >> (64 - tag_bits(part)));
}

static struct niche find_niche(const struct variant_part *part)
{
	struct niche niche = {0};

	for (unsigned i = 0; i < part->variants->len; i++) {
		const struct type_variant *variant = variant_at(part, i);

		if (variant->is_default)
			continue;
		if (!niche.length)
			niche.first = variant->discriminant;
		niche.length =
			MAX(niche.length, distance(part, niche.first, variant->discriminant) + 1);
	}
	return niche;
}

/* LLVM keeps a tag of 0 or 1 as one bit, and the rest of its register may hold anything. */
static bool may_be_one_bit(const struct value *tag, const struct variant_part *part)
{
	const struct piece *piece = location_piece(tag->location, tag->bit_offset, 1);

	return piece && !piece->in_memory && tag->type.size == 1 && part->variants->len == 2 &&
	       (variant_at(part, 0)->discriminant | variant_at(part, 1)->discriminant) == 1;
}

const struct term *variant_selector(const struct value *value, const struct variant_part *part)
{
	struct value tag = value_member(value, &part->tag);

	if (!tag.type.size)
		return term_constant(value_arena(value), 0);
	if (!variant_default(part))
		return location_read(tag.location, tag.bit_offset,
				     may_be_one_bit(&tag, part) ? 1 : tag_bits(part));

	struct niche niche = find_niche(part);
	const struct term *number = term_add(value_read(&tag), -niche.first);
	return term_with(OPERATION_MINIMUM, term_extend(number, tag_bits(part), false),
			 niche.length);
}

uint64_t variant_number(const struct variant_part *part, unsigned index)
{
	const struct type_variant *variant = variant_at(part, index);

	if (!variant_default(part))
		return variant->discriminant;

	struct niche niche = find_niche(part);
	return variant->is_default ? niche.length
				   : distance(part, niche.first, variant->discriminant);
}

struct value value_variant(const struct value *value, const struct variant_part *part,
			   unsigned index)
{
	struct value data = value_member(value, &variant_at(part, index)->member);

	return value_provided(&data, term_with(OPERATION_EQUAL, variant_selector(value, part),
					       variant_number(part, index)));
}

bool value_enter_option(struct value *value)
{
	owned(variant_part) part = variant_part_of(&value->type);
	struct member member;
	unsigned count = 0, index = 0;

	for (unsigned i = 0; part && i < part->variants->len; i++) {
		g_autoptr(GArray) members = type_members(&variant_at(part, i)->member.type);

		count += members->len;
		if (members->len) {
			member = g_array_index(members, struct member, 0);
			index = i;
		}
	}
	if (count != 1)
		return false;

	struct value data = value_variant(value, part, index);
	*value = value_member(&data, &member);
	value->type = type_complete(value->type);
	return true;
}

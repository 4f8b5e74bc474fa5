#include "resolver/value/field/variant_field.h"

#include "resolver/value/location/variant.h"

void add_enum_field(struct field_builder *builder, const char *name, const struct value *value,
		    value_adder *add)
{
	struct arena *arena = value_arena(value);
	owned(variant_part) part = variant_part_of(&value->type);
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct whole_part));
	g_autoptr(GArray) cases = enumerators_new();

	if (!part || !part->variants->len) {
		field_add_unknown(builder->site, name,
				  "the debug information does not tell its variants apart");
		return;
	}
	for (unsigned i = 0; i < part->variants->len; i++) {
		const struct member *member = &variant_at(part, i)->member;
		const char *label = member_label(arena, member->name);
		struct value data = value_member(value, member);
		uint64_t number = variant_number(part, i);

		enumerators_add(cases, label, (int64_t)number, 0);
		parts_of_members(parts, arena_printf(arena, "%s.%s", name, label), &data, number);
	}
	add_variant_field(builder, name, value,
			  &(struct variant){variant_selector(value, part), cases,
					    (const struct whole_part *)parts->data, parts->len},
			  add);
}

#include "fs/filter/traits.h"

#include "resolver/plan/parts.h"

static void add_traits(struct traits *traits, const struct field *field)
{
	bool shows_names = field->kind == FIELD_ENUM || field->style == STYLE_FLAGS;

	if (field->kind == FIELD_UNKNOWN)
		return;
	traits->can_be_text |= field->kind == FIELD_STRING;
	traits->can_be_number |= field->number != NULL;
	traits->is_array |= field->kind != FIELD_STRING && !field->number;
	traits->can_be_symbol |= field->kind == FIELD_SYMBOL;
	traits->can_be_negative |= field->kind == FIELD_SIGNED || field->kind == FIELD_FLOAT ||
				   field->is_signed || field->style == STYLE_ERRNO;
	traits->styles |= 1U << field->style;
	for (unsigned i = 0; field->enumerators && i < field->enumerators->len; i++)
		g_ptr_array_add(shows_names ? traits->enumerators : traits->constants,
				&g_array_index(field->enumerators, struct enumerator, i));
}

static void add_traits_at(struct traits *traits, const GPtrArray *fields, unsigned index)
{
	const struct field *field = fields->pdata[index];
	unsigned end = parts_end(fields, index);

	if (!field_is_whole(field)) {
		add_traits(traits, field);
		return;
	}
	traits->is_whole = true;
	traits->can_be_list |= field->shape != SHAPE_VARIANT;
	traits->some_part = traits->some_part ?: first_plain_part(fields, index);
	for (unsigned i = 0; field->enumerators && i < field->enumerators->len; i++)
		g_ptr_array_add(traits->variants,
				&g_array_index(field->enumerators, struct enumerator, i));
	for (unsigned i = index + 1; i < end; i = parts_end(fields, i))
		if (part_stands_alone(field, fields->pdata[i]))
			add_traits_at(traits, fields, i);
}

static void add_traits_in(struct traits *traits, const struct plan *plan, uint64_t key)
{
	for (unsigned i = 0; plan_has_own_site(plan, i); i++) {
		const struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < site->fields->len; j++) {
			const struct field *field = site->fields->pdata[j];

			if (field_key(field->name) != key)
				continue;
			traits->is_of_tracepoint |= plan->kind == PLAN_TRACEPOINT;
			add_traits_at(traits, site->fields, j);
			for (unsigned k = j, end = parts_end(site->fields, j); k < end; k++)
				g_ptr_array_add(traits->parts, site->fields->pdata[k]);
		}
	}
}

struct traits traits_of_field(const struct plan *plan, const struct selector *selector)
{
	struct traits traits = {.enumerators = g_ptr_array_new(),
				.constants = g_ptr_array_new(),
				.variants = g_ptr_array_new(),
				.parts = g_ptr_array_new()};

	if (selector->builtin != BUILTIN_NONE) {
		traits.can_be_text = selector_is_built_in_text(selector);
		traits.can_be_number = !traits.can_be_text;
		return traits;
	}
	for (; plan; plan = plan->start)
		add_traits_in(&traits, plan, selector->key);
	return traits;
}

void traits_clear(struct traits *traits)
{
	g_ptr_array_unref(traits->enumerators);
	g_ptr_array_unref(traits->constants);
	g_ptr_array_unref(traits->variants);
	g_ptr_array_unref(traits->parts);
}

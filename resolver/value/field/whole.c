/*
 * A whole can hold lists of variants of structs, and a type can hold itself. So the outermost is
 * built with fewer levels and shorter lists each time, until it has few enough parts.
 */
#include "resolver/value/field/whole.h"

#include "resolver/value/args/field_name.h"
#include "resolver/value/location/members.h"
#include "resolver/value/type/complete.h"

#include <string.h>

/* Of one outermost whole: those that are recorded, and all of them. */
#define MOST_READ_PARTS 64
#define MOST_PARTS 512

static const struct detail {
	unsigned depth;
	unsigned elements;
} details[] = {{MOST_PART_DEPTH, 8}, {6, 4}, {4, 4}, {3, 2}, {2, 2}, {1, 2}};

struct nesting {
	const struct detail *detail;
	unsigned first; /* the index of the outermost whole's field */
	unsigned depth;
};

struct whole {
	enum field_shape shape;
	const char *name;
	const struct value *value;
	const struct term *number;
	const GArray *cases;
	const struct whole_part *parts;
	unsigned part_count;
	const struct value *elements; /* of a list, in place of `parts` */
	value_adder *add;
};

static bool has_too_many_parts(const struct field_builder *builder)
{
	const GPtrArray *fields = builder->site->fields;
	unsigned first = builder->nesting->first + 1;
	unsigned read = 0;

	for (unsigned i = first; i < fields->len; i++)
		read += ((const struct field *)fields->pdata[i])->kind != FIELD_UNKNOWN;
	return read > MOST_READ_PARTS || fields->len > first + MOST_PARTS;
}

static bool is_last_try(const struct nesting *nesting)
{
	return nesting->detail == &details[G_N_ELEMENTS(details) - 1];
}

static bool must_try_again(const struct field_builder *builder)
{
	return !is_last_try(builder->nesting) && has_too_many_parts(builder);
}

/* What guards the whole has been checked by the time that a part is read. */
static const struct guard *own_guards(struct arena *arena, const struct guard *guard,
				      const struct guard *of_whole)
{
	if (!guard || guard == of_whole)
		return NULL;

	struct guard copy = *guard;
	copy.next = own_guards(arena, guard->next, of_whole);
	return arena_copy(arena, &copy, sizeof(copy));
}

static void add_part_field(struct field_builder *builder, const struct whole *whole,
			   const struct whole_part *part)
{
	struct value value = part->value;

	value.guards = own_guards(whole->number->arena, value.guards, whole->value->guards);
	value.maybe_error = NULL;
	if (builder->nesting->depth > builder->nesting->detail->depth) {
		field_add_unknown(builder->site, part->name,
				  "it lies too deep in the value; name it in args");
	} else if (part->field) {
		struct field *field = field_copy(part->field);

		g_free(field->name);
		field->name = g_strdup(part->name);
		field_build(builder, field, &value, part->source);
	} else {
		whole->add(builder, part->name, &value);
	}
}

static void add_part(struct field_builder *builder, const struct whole *whole,
		     const struct whole_part *part)
{
	GPtrArray *fields = builder->site->fields;
	unsigned first = fields->len;

	builder->nesting->depth++;
	add_part_field(builder, whole, part);
	if (fields->len == first)
		field_add_unknown(builder->site, part->name, "a probe cannot show its type");

	struct field *field = fields->pdata[first];
	field->depth = builder->nesting->depth--;
	field->when = part->when;
	field->label = g_strdup(part->label);
	field->is_hidden = true;
}

static struct whole_part part_at(const struct whole *whole, unsigned index)
{
	if (!whole->elements)
		return whole->parts[index];
	return (struct whole_part){
		.name = arena_printf(whole->number->arena, "%s[%u]", whole->name, index),
		.when = index,
		.value = value_element(whole->elements, index),
	};
}

static unsigned count_elements(const struct nesting *nesting, const struct term *length)
{
	unsigned most = nesting->depth < nesting->detail->depth ? nesting->detail->elements : 0;

	return length->kind == TERM_CONSTANT ? MIN(length->number, most) : most;
}

static struct field *whole_field(const struct whole *whole)
{
	bool is_variant = whole->shape == SHAPE_VARIANT;
	struct field *field = field_new(whole->name, is_variant ? FIELD_ENUM : FIELD_UNSIGNED);

	field->shape = whole->shape;
	field->size = is_variant ? sizeof(uint64_t) : 1;
	field->enumerators = enumerators_copy(whole->cases);
	return field;
}

static void add_nested(struct field_builder *builder, const struct whole *whole)
{
	GPtrArray *fields = builder->site->fields;
	const struct term *number = whole->number;
	unsigned count = whole->part_count;

	if (whole->elements) {
		count = count_elements(builder->nesting, number);
		number = term_with(OPERATION_MINIMUM, number, count + 1);
	}
	field_build(builder, whole_field(whole), whole->value,
		    (struct field_source){.number = number});
	if (!((const struct field *)fields->pdata[fields->len - 1])->shape)
		return;
	for (unsigned i = 0; i < count && !must_try_again(builder); i++) {
		struct whole_part part = part_at(whole, i);

		if (whole->shape != SHAPE_VARIANT || number->kind != TERM_CONSTANT ||
		    number->number == part.when)
			add_part(builder, whole, &part);
	}
}

static void add_whole(struct field_builder *builder, const struct whole *whole)
{
	GPtrArray *fields = builder->site->fields;
	struct nesting nesting = {.detail = details, .first = fields->len};

	if (builder->nesting) {
		add_nested(builder, whole);
		return;
	}
	builder->nesting = &nesting;
	for (add_nested(builder, whole); must_try_again(builder); add_nested(builder, whole)) {
		g_ptr_array_set_size(fields, (int)nesting.first);
		nesting.detail++;
	}
	builder->nesting = NULL;
}

void add_variant_field(struct field_builder *builder, const char *name, const struct value *value,
		       const struct variant *variant, value_adder *add)
{
	add_whole(builder, &(struct whole){.shape = SHAPE_VARIANT,
					   .name = name,
					   .value = value,
					   .number = variant->tag,
					   .cases = variant->cases,
					   .parts = variant->parts,
					   .part_count = variant->part_count,
					   .add = add});
}

void add_list_field(struct field_builder *builder, const char *name, const struct value *value,
		    const struct value *elements, const struct term *length, value_adder *add)
{
	add_whole(builder, &(struct whole){.shape = SHAPE_LIST,
					   .name = name,
					   .value = value,
					   .number = length,
					   .elements = elements,
					   .add = add});
}

const char *member_label(struct arena *arena, const char *member)
{
	g_autofree char *label = field_name(member);

	/* Behind a dot, a built-in's name needs no mark. */
	if (name_is_built_in(member))
		label[strlen(label) - 1] = '\0';
	return arena_printf(arena, "%s", label);
}

/* Rust calls a tuple's members __0, __1... */
static bool is_numbered(const struct type *type, const char *member, unsigned index)
{
	g_autofree char *name = g_strdup_printf("__%u", index);

	return !type->keyword && g_strcmp0(member, name) == 0;
}

static bool is_rust_struct(const struct type *type, const char *prefix)
{
	return type->kind == TYPE_STRUCT && !type->keyword &&
	       g_str_has_prefix(type->name ?: "", prefix);
}

void parts_of_members(GArray *parts, const char *name, const struct value *value, uint64_t when)
{
	struct arena *arena = value_arena(value);
	g_autoptr(GArray) members = value_members(value);

	for (unsigned i = 0; i < members->len; i++) {
		const struct named_member *member = &g_array_index(members, struct named_member, i);
		struct whole_part part = {.when = when, .value = member->value};

		part.value.type = type_complete(part.value.type);
		if ((!member->name && part.value.bit_size) ||
		    is_rust_struct(&part.value.type, "PhantomData<"))
			continue;
		if (!is_numbered(&value->type, member->name, i))
			part.label = member_label(arena, member->name ?: "");
		part.name = part.label ? arena_printf(arena, "%s.%s", name, part.label)
				       : arena_printf(arena, "%s.%u", name, i);
		g_array_append_val(parts, part);
	}
}

/* Rust's NonZero is a number within one or two tuples, by the release. */
static bool find_non_zero(const struct value *value, struct value *number)
{
	*number = *value;
	for (unsigned depth = 0; depth < 2 && is_rust_struct(&number->type, "NonZero"); depth++) {
		g_autoptr(GArray) members = type_members(&number->type);
		const struct member *member = (const struct member *)members->data;

		if (members->len != 1 || !is_numbered(&number->type, member->name, 0))
			return false;
		*number = value_member(number, member);
		number->type = type_complete(number->type);
		if (number->type.kind == TYPE_INTEGER)
			return true;
	}
	return false;
}

void add_struct_field(struct field_builder *builder, const char *name, const struct value *value,
		      value_adder *add)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct whole_part));
	struct value number;

	if (value->type.is_declaration) {
		field_add_unknown(builder->site, name, "its type is only declared");
		return;
	}
	if (find_non_zero(value, &number)) {
		add(builder, name, &number);
		return;
	}
	if (value->type.kind == TYPE_STRUCT)
		parts_of_members(parts, name, value, 0);

	const struct whole_part *first = (const struct whole_part *)parts->data;
	bool is_tuple = parts->len ? !first->label : value->type.kind != TYPE_STRUCT;
	add_whole(builder, &(struct whole){.shape = is_tuple ? SHAPE_TUPLE : SHAPE_STRUCT,
					   .name = name,
					   .value = value,
					   .number = term_constant(value_arena(value), 0),
					   .parts = first,
					   .part_count = parts->len,
					   .add = add});
}

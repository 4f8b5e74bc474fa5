/*
 * A string is a counted one, and an optional or an interface a variant. A sequence is an array if
 * it has numbers, and otherwise a list.
 */
#include "resolver/value/field/standard_fields.h"

#include "resolver/value/standard/referent.h"
#include "resolver/value/standard/standard_access.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/variant_part.h"

static struct type element_type(const struct standard *standard)
{
	return type_complete(type_next(&standard->inner.type));
}

static struct field_source elements_source(const struct standard *standard)
{
	return (struct field_source){.address = value_read(&standard->inner),
				     .length = standard->length};
}

static void add_one_or_none(struct field_builder *builder, const char *name,
			    const struct standard *standard, value_adder *add)
{
	bool is_interface = standard->kind == STANDARD_INTERFACE;
	g_autoptr(GArray) cases = enumerators_new();
	owned(field) type_name = field_new(name, FIELD_STRING);
	struct whole_part part = {.name = arena_printf(value_arena(&standard->inner), "%s%s", name,
						       is_interface ? ".type" : "[0]"),
				  .when = 1,
				  .value = standard->inner};

	enumerators_add(cases, is_interface ? "nil" : "nullopt", 0, 0);
	if (is_interface) {
		type_name->style = STYLE_NAME;
		part.field = type_name;
		part.source = elements_source(standard);
	}
	add_variant_field(builder, name, &standard->inner,
			  &(struct variant){standard->is_present, cases, &part, 1}, add);
}

/* An array that is computed from the first of the bits, and is longer than any list shows. */
static struct value unpacked(const struct standard *bits)
{
	struct arena *arena = value_arena(&bits->inner);
	struct piece pieces[ARGS_MAX_ELEMENTS];
	struct value bit;

	for (unsigned i = 0; i < G_N_ELEMENTS(pieces); i++) {
		bit = standard_bit(bits, term_constant(arena, i));
		pieces[i] = (struct piece){
			.bit_offset = 8 * (uint64_t)i, .bit_size = 8, .term = value_read(&bit)};
	}
	return (struct value){.type = {.kind = TYPE_ARRAY,
				       .count = G_N_ELEMENTS(pieces),
				       .target = arena_copy(arena, &bit.type, sizeof(bit.type))},
			      .location = location_of_pieces(arena, pieces, G_N_ELEMENTS(pieces)),
			      .guards = bit.guards};
}

void add_standard_field(struct field_builder *builder, const char *name,
			const struct standard *standard, value_adder *add)
{
	const struct value *inner = &standard->inner;

	if (standard->kind == STANDARD_POINTER) {
		add(builder, name, inner);
	} else if (!standard_has_elements(standard)) {
		add_one_or_none(builder, name, standard, add);
	} else if (standard->kind == STANDARD_BITS) {
		struct value array = unpacked(standard);

		add_list_field(builder, name, inner, &array, standard->length, add);
	} else if (standard->kind == STANDARD_STRING) {
		field_build(builder, field_new(name, FIELD_STRING), inner,
			    elements_source(standard));
	} else {
		add_list_field(builder, name, inner, inner, standard->length, add);
	}
}

void add_standard_array(struct field_builder *builder, struct field *field,
			const struct standard *standard, unsigned count)
{
	struct field_source source = elements_source(standard);
	uint64_t size = element_type(standard).size;

	if (size != field->size)
		source.length =
			term_with(OPERATION_DIVIDE_SIGNED,
				  term_with(OPERATION_MULTIPLY, source.length, size), field->size);
	field->count = count;
	field_build(builder, field, &standard->inner, source);
}

static bool has_bytes(const struct standard *standard)
{
	struct type element = element_type(standard);

	return (standard->kind == STANDARD_STRING || standard->kind == STANDARD_SEQUENCE) &&
	       element.size == 1 && element.kind != TYPE_BOOL;
}

bool standard_bytes(const struct value *value, struct field_source *source)
{
	struct standard standard;

	if (!standard_recognise(value, &standard) || !has_bytes(&standard))
		return false;
	*source = elements_source(&standard);
	return true;
}

bool add_standard_text(struct field_builder *builder, const char *name, const struct value *value)
{
	struct field_source source;

	if (!standard_bytes(value, &source))
		return false;
	field_build(builder, field_new(name, FIELD_STRING), value, source);
	return true;
}

static bool leads_to_standard(const struct value *pointer)
{
	struct value target = {.type = type_resolve(type_next(&pointer->type)),
			       .location = pointer->location};

	return standard_has_name(&target.type) ||
	       (!target.type.is_declaration && standard_recognise(&target, &(struct standard){0}));
}

/* The manual promises the text behind any pointer, but a reference stands for its object. */
static bool may_be_text(const struct type *pointer, bool is_smart)
{
	struct type target = type_resolve(type_next(pointer));

	if (is_smart)
		return target.kind != TYPE_STRUCT && target.size <= 1;
	return target.kind != TYPE_STRUCT || !type_is_reference(pointer);
}

static bool prepare_text(struct value *value, const struct cast *cast, bool is_smart,
			 GError **error)
{
	struct standard standard;

	standard_follow(value);
	if (value->type.kind == TYPE_POINTER) {
		if (!leads_to_standard(value))
			return cast->kind == CAST_BYTES || may_be_text(&value->type, is_smart);
		*value = value_element(value, 0);
	}
	if (standard_recognise(value, &standard))
		return has_bytes(&standard);
	if (standard_has_name(&value->type))
		return value->type.is_declaration && standard_refuse_declared(&value->type, error);
	return true;
}

static bool is_plain_number(const struct cast *cast)
{
	return !cast->count && (cast->kind == CAST_UNSIGNED || cast->kind == CAST_SIGNED ||
				cast->kind == CAST_HEX || cast->kind == CAST_BITS);
}

/* With a count a cast is to the enum's own bytes, and a reference to one gives its address. */
static bool casts_rust_enum_itself(const struct value *value, const struct cast *cast)
{
	if (value->type.kind == TYPE_POINTER && !value->type.is_reference)
		return cast->count || is_plain_number(cast);
	return cast->count && type_has_variants(&value->type);
}

bool standard_prepare_cast(struct value *value, const struct cast *cast, GError **error)
{
	struct standard standard;

	if (!casts_rust_enum_itself(value, cast))
		standard_content(value);

	bool is_smart = standard_unwrap(value);
	if (cast->kind == CAST_STRING || cast->kind == CAST_USER_STRING || cast->kind == CAST_BYTES)
		return prepare_text(value, cast, is_smart, error);

	/* A reference or a Box gives its address. */
	if (value->type.kind == TYPE_POINTER && is_plain_number(cast))
		return true;

	struct value referent = *value;
	standard_follow(&referent);
	if (!standard_recognise(&referent, &standard))
		return true;
	*value = referent;
	if (cast->kind == CAST_IP || cast->kind == CAST_SOCKADDR)
		return standard.kind == STANDARD_SEQUENCE && has_bytes(&standard);
	return cast->count &&
	       (standard.kind == STANDARD_STRING || standard.kind == STANDARD_SEQUENCE);
}

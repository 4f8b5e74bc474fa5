/*
 * Reads a type from its DIE (debugging information entry). The file may be damaged, so what makes
 * no sense becomes TYPE_UNKNOWN or a member without a fixed offset, and is shown as `?`.
 *
 * Two things do not map one to one. A single DIE holds all the dimensions of an array, so `id` says
 * which one a type stands for. And a bit-field's offset is written in two ways: from the start of
 * the struct, or, in older DWARF, from the top of its storage unit.
 */
#include "resolver/value/type/dwarf_type.h"

#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <string.h>

static const struct type_ops dwarf_ops;

static bool is_signed_encoding(uint64_t encoding)
{
	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static void describe_base(struct type *type)
{
	uint64_t encoding = die_read_or(&type->die, DW_AT_encoding, 0);

	type->is_signed = is_signed_encoding(encoding);
	if (type->is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
	    encoding == DW_ATE_UTF || encoding == DW_ATE_address)
		type->kind = TYPE_INTEGER;
	else if (encoding == DW_ATE_boolean)
		type->kind = TYPE_BOOL;
	else if (encoding == DW_ATE_float && !(type->name && strstr(type->name, "128")))
		type->kind =
			TYPE_FLOAT; /* _Float128 has long double's size but not its convention */
}

static void describe_enum(struct type *type)
{
	Dwarf_Die child;
	Dwarf_Die base;

	type->kind = TYPE_ENUM;
	type->keyword = "enum";
	if (die_follow(&type->die, DW_AT_type, &base) && dwarf_peel_type(&base, &base) == 0) {
		type->is_signed = is_signed_encoding(die_read_or(&base, DW_AT_encoding, 0));
		type->size = type->size ?: die_read_or(&base, DW_AT_byte_size, 0);
		return;
	}
	for_each_child (&child, &type->die) {
		Dwarf_Attribute value;

		if (dwarf_attr(&child, DW_AT_const_value, &value) &&
		    dwarf_whatform(&value) == DW_FORM_sdata)
			type->is_signed = true;
	}
}

static bool find_dimension(Dwarf_Die *array, unsigned dimension, Dwarf_Die *range)
{
	Dwarf_Die child;

	for_each_child (&child, array) {
		if (dwarf_tag(&child) == DW_TAG_subrange_type && dimension-- == 0) {
			*range = child;
			return true;
		}
	}
	return false;
}

static void describe_array(struct type *type)
{
	Dwarf_Die range;
	uint64_t last;

	type->kind = dwarf_hasattr(&type->die, DW_AT_GNU_vector) ? TYPE_UNKNOWN : TYPE_ARRAY;
	type->count = 0;
	if (find_dimension(&type->die, type->id, &range) &&
	    !die_read(&range, DW_AT_count, &type->count) &&
	    die_read(&range, DW_AT_upper_bound, &last))
		type->count = last + 1;
}

static void describe_pointer(struct type *type, bool is_reference)
{
	type->kind = TYPE_POINTER;
	type->size = type->context->arch->word_size;
	type->is_reference = is_reference;
}

static void describe_struct(struct type *type, const char *keyword)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(&type->die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	type->kind = TYPE_STRUCT;
	type->keyword = language == DW_LANG_Go || language == DW_LANG_Rust ? NULL : keyword;
	type->is_declaration = dwarf_hasattr(&type->die, DW_AT_declaration);
}

static void describe_qualifier(struct type *type, const char *name)
{
	type->kind = TYPE_QUALIFIER;
	type->name = name;
}

struct type dwarf_type(const struct pc_context *context, Dwarf_Die *die)
{
	struct type type = {.ops = &dwarf_ops, .context = context};

	if (!die_follow(die, DW_AT_signature, &type.die))
		type.die = *die;
	type.name = dwarf_diename(&type.die);
	type.size = die_read_or(&type.die, DW_AT_byte_size, 0);
	type.alignment = die_read_or(&type.die, DW_AT_alignment, 0);
	switch (dwarf_tag(&type.die)) {
	case DW_TAG_base_type:
		describe_base(&type);
		break;
	case DW_TAG_enumeration_type:
		describe_enum(&type);
		break;
	case DW_TAG_array_type:
		describe_array(&type);
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_unspecified_type: /* nullptr_t */
		describe_pointer(&type, false);
		break;
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		describe_pointer(&type, true);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		describe_struct(&type, "struct");
		break;
	case DW_TAG_union_type:
		describe_struct(&type, "union");
		break;
	case DW_TAG_subroutine_type:
		/* A Go function value is a pointer to a closure. */
		if (type.size)
			return (struct type){
				.kind = TYPE_POINTER, .name = type.name, .size = type.size};
		type.kind = TYPE_FUNCTION;
		break;
	case DW_TAG_typedef:
		type.kind = TYPE_TYPEDEF;
		break;
	case DW_TAG_const_type:
		describe_qualifier(&type, "const");
		break;
	case DW_TAG_volatile_type:
		describe_qualifier(&type, "volatile");
		break;
	case DW_TAG_atomic_type:
		describe_qualifier(&type, "_Atomic");
		break;
	case DW_TAG_restrict_type:
		describe_qualifier(&type, NULL);
		break;
	default:
		break;
	}
	return type;
}

struct type dwarf_type_of(const struct pc_context *context, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	if (!dwarf_attr_integrate(die, DW_AT_type, &attribute))
		return (struct type){.kind = TYPE_VOID};
	if (!dwarf_formref_die(&attribute, &type))
		return (struct type){.kind = TYPE_UNKNOWN};
	return dwarf_type(context, &type);
}

bool dwarf_vector(const struct type *type, struct type *element, uint64_t *size)
{
	struct type array = *type;

	if (type->ops != &dwarf_ops || !dwarf_hasattr(&array.die, DW_AT_GNU_vector))
		return false;
	*element = dwarf_type_of(type->context, &array.die);
	*size = type->size ?: type->count * type_resolve(*element).size;
	return true;
}

bool dwarf_member_pointer(const struct type *type, struct type *member, const char **class_name,
			  uint64_t *size)
{
	Dwarf_Die die = type->die;
	Dwarf_Die class;

	if (type->ops != &dwarf_ops || dwarf_tag(&die) != DW_TAG_ptr_to_member_type ||
	    !die_follow(&die, DW_AT_containing_type, &class))
		return false;
	*member = dwarf_type_of(type->context, &die);
	*class_name = dwarf_type(type->context, &class).name ?: "{unnamed}";

	/* One to a function also has what to add to `this`. */
	*size = (type_resolve(*member).kind == TYPE_FUNCTION ? 2UL : 1UL) *
		type->context->arch->word_size;
	return true;
}

static bool find_child(const struct type *class, int tag, const char *name, Dwarf_Die *child)
{
	Dwarf_Die die = class->die;

	for_each_child (child, &die)
		if (dwarf_tag(child) == tag && g_strcmp0(dwarf_diename(child), name) == 0)
			return true;
	return false;
}

struct type dwarf_inner_type(const struct type *class, int tag, const char *name)
{
	Dwarf_Die child;

	if (!find_child(class, tag, name, &child))
		return (struct type){.kind = TYPE_UNKNOWN};
	return (tag == DW_TAG_template_type_parameter ? dwarf_type_of : dwarf_type)(class->context,
										    &child);
}

bool dwarf_template_number(const struct type *class, const char *name, uint64_t *number)
{
	Dwarf_Die child;

	return find_child(class, DW_TAG_template_value_parameter, name, &child) &&
	       die_read(&child, DW_AT_const_value, number);
}

static struct type next(const struct type *type)
{
	struct type inner = *type;
	Dwarf_Die range;

	if (type->kind != TYPE_ARRAY || !find_dimension(&inner.die, ++inner.id, &range))
		return dwarf_type_of(type->context, &inner.die);
	describe_array(&inner);
	return inner;
}

static bool find_byte_offset(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute))
		return true;
	/* libdw presents a constant as this one operation, too. */
	if (dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 1 ||
	    operations->atom != DW_OP_plus_uconst)
		return false;
	*offset = operations->number;
	return *offset < TYPE_MAX_BITS / 8;
}

static struct member describe_member(const struct pc_context *context, Dwarf_Die *die)
{
	struct member member = {.name = dwarf_diename(die), .type = dwarf_type_of(context, die)};
	uint64_t bits = die_read_or(die, DW_AT_bit_size, 0);
	uint64_t offset;
	uint64_t from_top;

	member.is_elsewhere = !find_byte_offset(die, &offset) || bits > 64;
	member.bit_size = bits;
	member.bit_offset = die_read_or(die, DW_AT_data_bit_offset, 8 * offset);
	if (die_read(die, DW_AT_bit_offset, &from_top)) {
		uint64_t unit = die_read_or(die, DW_AT_byte_size, type_resolve(member.type).size);

		member.bit_offset += 8 * unit - from_top - bits;
	}
	member.is_elsewhere |= member.bit_offset >= TYPE_MAX_BITS;
	return member;
}

static void members(const struct type *type, GArray *list)
{
	Dwarf_Die child;
	Dwarf_Die die = type->die;

	for_each_child (&child, &die) {
		struct member member = {.type.kind = TYPE_VOID};

		switch (dwarf_tag(&child)) {
		case DW_TAG_member:
		case DW_TAG_inheritance:
		case DW_TAG_formal_parameter:
			if (dwarf_hasattr(&child, DW_AT_declaration))
				continue; /* a static member */
			if (type->kind == TYPE_FUNCTION && die_flag(&child, DW_AT_artificial))
				continue; /* `this`, in the type of a pointer to a member */
			member = describe_member(type->context, &child);
			break;
		case DW_TAG_variant_part:
			member.is_elsewhere = true;
			break;
		case DW_TAG_unspecified_parameters:
			break;
		default:
			continue;
		}
		g_array_append_val(list, member);
	}
}

static void enumerators(const struct type *type, GArray *list)
{
	Dwarf_Die child;
	Dwarf_Die die = type->die;

	for_each_child (&child, &die) {
		const char *name = dwarf_diename(&child);
		uint64_t value;

		if (dwarf_tag(&child) == DW_TAG_enumerator && name &&
		    die_read(&child, DW_AT_const_value, &value))
			enumerators_add(list, name, (int64_t)value, 0);
	}
}

static const struct type_ops dwarf_ops = {next, members, enumerators};

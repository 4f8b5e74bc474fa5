/* Reads a type from BTF by its id, through libbpf. */
#include "resolver/value/type/btf_type.h"

#include <bpf/btf.h>
#include <dwarf.h>

static const struct type_ops btf_ops;

static const char *name_at(const struct pc_context *context, uint32_t offset)
{
	const char *name = btf__name_by_offset(context->btf, offset);

	return name && *name ? name : NULL;
}

static void describe_enum(struct type *type, const struct btf_type *raw)
{
	type->kind = TYPE_ENUM;
	type->keyword = "enum";
	type->is_signed = btf_kflag(raw);

	/* Older encoders give no sign; a value just below 2^32 is then a small negative one. */
	for (unsigned i = 0; btf_is_enum(raw) && i < btf_vlen(raw); i++)
		if (btf_enum(raw)[i].val < 0 && btf_enum(raw)[i].val >= INT16_MIN)
			type->is_signed = true;
}

struct type btf_type(const struct pc_context *context, uint32_t id)
{
	const struct btf_type *raw = btf__type_by_id(context->btf, id);

	if (!id || !raw)
		return (struct type){.kind = id ? TYPE_UNKNOWN : TYPE_VOID};

	struct type type = {.name = name_at(context, raw->name_off),
			    .ops = &btf_ops,
			    .context = context,
			    .id = id};
	if (btf_is_int(raw) || btf_is_float(raw) || btf_is_composite(raw) || btf_is_any_enum(raw))
		type.size = raw->size;
	switch (btf_kind(raw)) {
	case BTF_KIND_INT:
		type.kind = btf_int_encoding(raw) & BTF_INT_BOOL ? TYPE_BOOL : TYPE_INTEGER;
		type.is_signed = btf_int_encoding(raw) & BTF_INT_SIGNED;
		break;
	case BTF_KIND_FLOAT:
		type.kind = TYPE_FLOAT;
		break;
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		describe_enum(&type, raw);
		break;
	case BTF_KIND_PTR:
		type.kind = TYPE_POINTER;
		type.size = context->arch->word_size;
		break;
	case BTF_KIND_ARRAY:
		type.kind = TYPE_ARRAY;
		type.count = btf_array(raw)->nelems;
		break;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_FWD:
		type.kind = TYPE_STRUCT;
		type.is_declaration = btf_is_fwd(raw);
		type.keyword = btf_is_union(raw) || (btf_is_fwd(raw) && btf_kflag(raw)) ? "union"
											: "struct";
		break;
	case BTF_KIND_FUNC_PROTO:
		type.kind = TYPE_FUNCTION;
		break;
	case BTF_KIND_TYPEDEF:
	case BTF_KIND_FUNC:
		type.kind = TYPE_TYPEDEF;
		break;
	case BTF_KIND_CONST:
	case BTF_KIND_VOLATILE:
	case BTF_KIND_RESTRICT:
	case BTF_KIND_TYPE_TAG:
		type.kind = TYPE_QUALIFIER;
		type.name = btf_is_const(raw) ? "const" : btf_is_volatile(raw) ? "volatile" : NULL;
		break;
	default:
		break;
	}
	return type;
}

bool btf_type_find(const struct pc_context *context, int tag, const char *name, struct type *type)
{
	static const struct {
		int tag;
		unsigned kind;
	} kinds[] = {
		{DW_TAG_structure_type, BTF_KIND_STRUCT}, {DW_TAG_union_type, BTF_KIND_UNION},
		{DW_TAG_enumeration_type, BTF_KIND_ENUM}, {DW_TAG_typedef, BTF_KIND_TYPEDEF},
		{DW_TAG_base_type, BTF_KIND_INT},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		int id = kinds[i].tag == tag
				 ? btf__find_by_name_kind(context->btf, name, kinds[i].kind)
				 : 0;

		if (id > 0) {
			*type = btf_type(context, id);
			return true;
		}
	}
	return false;
}

void btf_types_named(const struct pc_context *context, const char *name, GArray *types)
{
	const struct btf *kernel = btf__base_btf(context->btf);
	uint32_t first_own = kernel ? btf__type_cnt(kernel) : 0;

	for (uint32_t id = btf__type_cnt(context->btf); --id;) {
		const struct btf_type *raw = btf__type_by_id(context->btf, id);

		if (id + 1 == first_own && types->len)
			return;
		if ((btf_is_composite(raw) || btf_is_any_enum(raw) || btf_is_typedef(raw)) &&
		    g_strcmp0(name_at(context, raw->name_off), name) == 0) {
			struct type type = btf_type(context, id);

			g_array_append_val(types, type);
		}
	}
}

/* From the end, so that a module's comes before the kernel's of the same name. */
bool btf_variable_type(const struct pc_context *context, const char *name, struct type *type)
{
	for (uint32_t id = btf__type_cnt(context->btf); --id;) {
		const struct btf_type *raw = btf__type_by_id(context->btf, id);

		if (btf_is_var(raw) && g_strcmp0(name_at(context, raw->name_off), name) == 0) {
			*type = btf_type(context, raw->type);
			return true;
		}
	}
	return false;
}

static struct type next(const struct type *type)
{
	const struct btf_type *raw = btf__type_by_id(type->context->btf, type->id);

	return btf_type(type->context, btf_is_array(raw) ? btf_array(raw)->type : raw->type);
}

static struct member describe_member(const struct pc_context *context, const struct btf_type *raw,
				     unsigned index)
{
	const struct btf_member *entry = &btf_members(raw)[index];
	const struct btf_type *base = btf__type_by_id(context->btf, entry->type);
	struct member member = {.name = name_at(context, entry->name_off),
				.type = btf_type(context, entry->type),
				.bit_offset = btf_member_bit_offset(raw, index),
				.bit_size = btf_member_bitfield_size(raw, index)};

	/* The older way to write a bit-field is an integer type of its own. */
	if (base && btf_is_int(base) && btf_int_bits(base) != 8UL * base->size) {
		member.bit_offset += btf_int_offset(base);
		member.bit_size = btf_int_bits(base);
	}
	member.is_elsewhere = member.bit_size > 64;
	return member;
}

static void members(const struct type *type, GArray *list)
{
	const struct pc_context *context = type->context;
	const struct btf_type *raw = btf__type_by_id(context->btf, type->id);

	for (unsigned i = 0; !btf_is_fwd(raw) && i < btf_vlen(raw); i++) {
		struct member member =
			btf_is_composite(raw)
				? describe_member(context, raw, i)
				: (struct member){
					  .name = name_at(context, btf_params(raw)[i].name_off),
					  .type = btf_type(context, btf_params(raw)[i].type)};

		g_array_append_val(list, member);
	}
}

static void enumerators(const struct type *type, GArray *list)
{
	const struct btf_type *raw = btf__type_by_id(type->context->btf, type->id);
	bool is_wide = btf_is_enum64(raw);

	for (unsigned i = 0; i < btf_vlen(raw); i++) {
		const char *name = name_at(type->context, is_wide ? btf_enum64(raw)[i].name_off
								  : btf_enum(raw)[i].name_off);

		if (name)
			enumerators_add(list, name,
					is_wide ? (int64_t)btf_enum64_value(&btf_enum64(raw)[i])
						: btf_enum(raw)[i].val,
					0);
	}
}

static const struct type_ops btf_ops = {next, members, enumerators};

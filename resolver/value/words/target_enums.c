/*
 * Flags are often in enums without a name, and spread over several. BTF is searched as a whole. Of
 * DWARF only one unit is: the site's own if it has such names, since another may use them for other
 * numbers, and otherwise the first that has.
 */
#include "resolver/value/words/target_enums.h"

#include "resolver/common/refusal.h"
#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/type/btf_type.h"
#include "resolver/value/type/complete.h"
#include "resolver/value/type/dwarf_type.h"
#include "resolver/value/type/named_type.h"
#include "resolver/value/words/system_flags.h"

#include <bpf/btf.h>
#include <dwarf.h>

#define MOST_FLAGS 1024

static GArray *types_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct type));
}

static void add_enums_within(const struct pc_context *context, Dwarf_Die *parent, GArray *enums,
			     unsigned depth)
{
	Dwarf_Die child;

	for_each_child (&child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_enumeration_type && dwarf_haschildren(&child) > 0) {
			struct type type = dwarf_type(context, &child);

			g_array_append_val(enums, type);
		} else if (depth < TYPE_MAX_DEPTH &&
			   (tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
			    tag == DW_TAG_class_type)) {
			add_enums_within(context, &child, enums, depth + 1);
		}
	}
}

static void add_enums_of_unit(const struct pc_context *context, Dwarf_Die *die, GArray *enums)
{
	Dwarf_Die unit;

	if (dwarf_diecu(die, &unit, NULL, NULL))
		add_enums_within(context, &unit, enums, 0);
}

/* The function's own come first. */
static GArray *enums_at_site(const struct pc_context *context)
{
	GArray *enums = types_new();

	if (context->function) {
		Dwarf_Die origin = die_origin(context->function);

		add_enums_within(context, &origin, enums, 0);
		add_enums_of_unit(context, &origin, enums);
	}
	return enums;
}

static bool btf_enum_has_prefix(const struct btf *btf, const struct btf_type *raw,
				const char *prefix)
{
	for (unsigned i = 0; btf_is_any_enum(raw) && i < btf_vlen(raw); i++) {
		uint32_t name =
			btf_is_enum(raw) ? btf_enum(raw)[i].name_off : btf_enum64(raw)[i].name_off;

		if (g_str_has_prefix(btf__name_by_offset(btf, name) ?: "", prefix))
			return true;
	}
	return false;
}

static GArray *enums_elsewhere(const struct pc_context *context, const char *prefix)
{
	GArray *enums = types_new();
	struct type type;

	for (uint32_t id = 1; context->btf && id < btf__type_cnt(context->btf); id++) {
		if (btf_enum_has_prefix(context->btf, btf__type_by_id(context->btf, id), prefix)) {
			type = btf_type(context, id);
			g_array_append_val(enums, type);
		}
	}
	if (!context->btf && type_find(context, DW_TAG_enumerator, prefix, &type))
		add_enums_of_unit(type.context, &type.die, enums);
	return enums;
}

static bool find_by_enumerator(const GArray *enums, const char *name, struct type *type)
{
	for (unsigned i = 0; i < enums->len; i++) {
		*type = g_array_index(enums, struct type, i);

		g_autoptr(GArray) all = type->kind == TYPE_ENUM ? type_enumerators(type) : NULL;
		for (unsigned j = 0; all && j < all->len; j++)
			if (strcmp(g_array_index(all, struct enumerator, j).name, name) == 0)
				return true;
	}
	return false;
}

static bool find_by_name(const struct pc_context *context, const char *name, struct type *type,
			 GError **error)
{
	owned(arena) arena = arena_new();
	struct type_name tagged = {.keyword = "enum", .name = (char *)name};

	if (!type_named(context, arena, &tagged, type, NULL) &&
	    !type_named(context, arena, &(struct type_name){.name = tagged.name}, type, error))
		return false;
	*type = type_resolve(*type);
	return type->kind == TYPE_ENUM ||
	       refuse(error, EINVAL, "`%s` is no enum; name one, or one of its enumerators", name);
}

bool target_enum_named(const struct pc_context *context, const char *name, struct type *type,
		       GError **error)
{
	g_autoptr(GArray) near = enums_at_site(context);
	g_autoptr(GError) problem = NULL;

	if (find_by_enumerator(near, name, type) || find_by_name(context, name, type, &problem))
		return true;

	g_autoptr(GArray) far = enums_elsewhere(context, name);
	return find_by_enumerator(far, name, type) ||
	       refuse(error, problem->code, "%s", problem->message);
}

/* The kernel gives the place of many a flag the same name, with such an ending. */
static bool is_bit_number(const char *name)
{
	return g_str_has_suffix(name, "_BIT") || g_str_has_suffix(name, "_SHIFT");
}

/* In some headers the flags themselves end so, and then there are no others. */
static bool holds_bit_numbers(const GArray *enumerators, const char *prefix)
{
	for (unsigned i = 0; i < enumerators->len; i++) {
		const struct enumerator *each = &g_array_index(enumerators, struct enumerator, i);

		if (g_str_has_prefix(each->name, prefix) && is_bit_number(each->name) &&
		    (each->value & (each->value - 1)) && each->value < 64)
			return true;
	}
	return false;
}

/* Among the first `count`, the one with that name, or else one that has some of its bits. */
static const struct enumerator *find_rival(const GArray *flags, unsigned count, const char *name,
					   int64_t bits)
{
	const struct enumerator *rival = NULL;

	for (unsigned i = 0; i < count; i++) {
		const struct enumerator *flag = &g_array_index(flags, struct enumerator, i);

		if (strcmp(flag->name, name) == 0)
			return flag;
		if (!rival && (flag->value & bits))
			rival = flag;
	}
	return rival;
}

static bool add_flags_of(GArray *flags, const struct type *type, const char *prefix, GError **error)
{
	if (type->kind != TYPE_ENUM)
		return true;

	g_autoptr(GArray) enumerators = type_enumerators(type);
	bool skips_bit_numbers = holds_bit_numbers(enumerators, prefix);
	unsigned of_others = flags->len;

	for (unsigned i = 0; i < enumerators->len; i++) {
		const struct enumerator *each = &g_array_index(enumerators, struct enumerator, i);
		uint64_t bits;

		if (!g_str_has_prefix(each->name, prefix) ||
		    (skips_bit_numbers && is_bit_number(each->name)))
			continue;
		operation_apply(OPERATION_EXTEND, (uint64_t)each->value, 8 * type->size, &bits);

		const struct enumerator *rival =
			find_rival(flags, of_others, each->name, (int64_t)bits);
		if (!rival)
			enumerators_add(flags, each->name, (int64_t)bits, 0);
		else if (strcmp(rival->name, each->name) != 0 || rival->value != (int64_t)bits)
			return refuse(error, EINVAL,
				      "%s and %s are of different enums and have bits in common; "
				      "give a longer prefix, or pick one enum as in flags(%s)",
				      rival->name, each->name, rival->name);
		if (flags->len > MOST_FLAGS)
			return refuse(error, E2BIG,
				      "over %d enumerators begin with `%s`; give a longer prefix",
				      MOST_FLAGS, prefix);
	}
	return true;
}

static bool add_flags_of_all(GArray *flags, const GArray *enums, const char *prefix, GError **error)
{
	struct type named;

	if (find_by_enumerator(enums, prefix, &named))
		return add_flags_of(flags, &named, "", error);
	for (unsigned i = 0; i < enums->len; i++)
		if (!add_flags_of(flags, &g_array_index(enums, struct type, i), prefix, error))
			return false;
	return true;
}

static bool find_flags(GArray *flags, const struct pc_context *context, const struct type *own,
		       const char *prefix, GError **error)
{
	g_autoptr(GArray) own_alone = types_new();
	struct type named;

	g_array_append_val(own_alone, *own);
	if (!add_flags_of_all(flags, own_alone, prefix, error))
		return false;
	for (int round = 0; round < 2 && !flags->len; round++) {
		g_autoptr(GArray) enums =
			round ? enums_elsewhere(context, prefix) : enums_at_site(context);

		if (!add_flags_of_all(flags, enums, prefix, error))
			return false;
	}
	if (!flags->len && find_by_name(context, prefix, &named, NULL) &&
	    !add_flags_of(flags, &named, "", error))
		return false;
	return flags->len ||
	       refuse(error, EINVAL,
		      "no enumerator of the target begins with `%s`, and of macros "
		      "only " SYSTEM_FLAG_PREFIXES " are known; check its spelling, or use :x32",
		      prefix);
}

GArray *target_flags(const struct pc_context *context, const struct type *own, const char *prefix,
		     GError **error)
{
	g_autoptr(GArray) flags = enumerators_new();

	if (!find_flags(flags, context, own, prefix, error))
		return NULL;
	flags_sort(flags);
	return g_steal_pointer(&flags);
}

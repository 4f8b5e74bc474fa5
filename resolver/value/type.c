#include "resolver/value/type.h"

#include "resolver/value/location.h"

#include <dwarf.h>
#include <string.h>

/* Function types multiply the work at each level, so spelling counts every link it visits. */
#define MAX_SPELLED_LINKS 256

struct type type_integer(unsigned size, bool is_signed)
{
	return (struct type){.kind = TYPE_INTEGER, .size = size, .is_signed = is_signed};
}

struct type type_word(unsigned size)
{
	return (struct type){.kind = TYPE_POINTER, .size = size};
}

struct type type_next(const struct type *type)
{
	return type->source ? type->source->next(type) : (struct type){.kind = TYPE_VOID};
}

struct type type_resolve(struct type type)
{
	bool is_const = type.is_const;
	bool is_size = type.is_size;

	for (unsigned depth = 0; type.kind == TYPE_TYPEDEF || type.kind == TYPE_QUALIFIER;
	     depth++) {
		if (depth == TYPE_MAX_DEPTH)
			return (struct type){.kind = TYPE_UNKNOWN};
		is_const |= g_strcmp0(type.name, "const") == 0;
		is_size |= !g_strcmp0(type.name, "size_t") || !g_strcmp0(type.name, "ssize_t");
		type = type_next(&type);
	}
	type.is_const = is_const;
	type.is_size = is_size;
	return type;
}

static bool type_find(const struct pc_context *context, int tag, const char *name,
		      struct type *type)
{
	Dwarf_Die die;

	if (context->function && context->lookups && context->lookups->type &&
	    context->lookups->type(context, tag, name, &die)) {
		*type = dwarf_type(context, &die);
		return true;
	}
	return context->btf && btf_type_find(context, tag, name, type);
}

static struct type complete(struct type type, unsigned depth)
{
	type = type_resolve(type);
	if (type.kind == TYPE_STRUCT && type.is_declaration && type.name) {
		bool is_union = g_strcmp0(type.keyword, "union") == 0;
		struct type found;

		if (type_find(type.context, is_union ? DW_TAG_union_type : DW_TAG_structure_type,
			      type.name, &found) ||
		    (!is_union && type_find(type.context, DW_TAG_class_type, type.name, &found)))
			type = found;
	} else if (type.kind == TYPE_ARRAY) {
		if (depth == TYPE_MAX_DEPTH ||
		    !g_uint64_checked_mul(&type.size, type.count,
					  complete(type_next(&type), depth + 1).size))
			type.size = UINT64_MAX;
	}
	return type.size < LOCATION_MAX_BITS / 8 ? type : (struct type){.kind = TYPE_UNKNOWN};
}

struct type type_complete(struct type type)
{
	return complete(type, 0);
}

GArray *type_members(const struct type *type)
{
	GArray *members = g_array_new(FALSE, FALSE, sizeof(struct member));

	if (type->kind == TYPE_STRUCT || type->kind == TYPE_FUNCTION)
		type->source->members(type, members);
	return members;
}

/* Sources differ on the sign they give a value, so each is cut and extended as a field's is. */
GArray *type_enumerators(const struct type *type)
{
	GArray *enumerators = enumerators_new();

	type->source->enumerators(type, enumerators);
	for (unsigned i = 0; i < enumerators->len; i++) {
		struct enumerator *enumerator = &g_array_index(enumerators, struct enumerator, i);
		uint64_t value;

		operation_apply(type->is_signed ? OPERATION_EXTEND_SIGNED : OPERATION_EXTEND,
				(uint64_t)enumerator->value, 8 * type->size, &value);
		enumerator->value = (int64_t)value;
		g_strcanon(enumerator->name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
	}
	return enumerators;
}

bool type_is_char(const struct type *type)
{
	return type->kind == TYPE_INTEGER && type->size == 1 && g_strcmp0(type->name, "char") == 0;
}

static char *spell(struct type type, const char *name, unsigned *links);

static void spell_parameters(GString *text, const struct type *function, unsigned *links)
{
	g_autoptr(GArray) parameters = type_members(function);

	g_string_append(text, parameters->len ? "(" : "(void");
	for (unsigned i = 0; i < parameters->len && *links < MAX_SPELLED_LINKS; i++) {
		const struct type *type = &g_array_index(parameters, struct member, i).type;
		g_autofree char *one = type->kind == TYPE_VOID ? NULL : spell(*type, "", links);

		g_string_append_printf(text, "%s%s", i ? ", " : "", one ?: "...");
	}
	g_string_append_c(text, ')');
}

/* Adds one link to the declarator or to the words before it; false for the chain's last. */
static bool spell_link(const struct type *type, GString *words, GString *declarator,
		       unsigned *links)
{
	if (type->kind == TYPE_POINTER && !type->name) {
		g_string_prepend(declarator, words->str);
		g_string_prepend_c(declarator, type->is_reference ? '&' : '*');
		g_string_truncate(words, 0);
	} else if (type->kind == TYPE_QUALIFIER) {
		if (type->name)
			g_string_append_printf(words, "%s ", type->name);
	} else if ((type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION) && !type->name) {
		if (declarator->str[0] == '*' || declarator->str[0] == '&')
			g_string_append_c(g_string_prepend_c(declarator, '('), ')');
		if (type->kind == TYPE_FUNCTION)
			spell_parameters(declarator, type, links);
		else
			g_string_append_printf(declarator,
					       type->count ? "[%" G_GUINT64_FORMAT "]" : "[]",
					       type->count);
	} else {
		return false;
	}
	return true;
}

static char *spell(struct type type, const char *name, unsigned *links)
{
	g_autoptr(GString) declarator = g_string_new(name);
	GString *words = g_string_new(NULL);

	while (++*links < MAX_SPELLED_LINKS && spell_link(&type, words, declarator, links))
		type = type_next(&type);
	if (type.keyword)
		g_string_append_printf(words, "%s ", type.keyword);
	g_string_append(words, type.kind == TYPE_VOID ? "void" : type.name ?: "{...}");
	if (declarator->len)
		g_string_append_printf(words, " %s", declarator->str);
	return g_strchomp(g_string_free(words, FALSE));
}

char *type_spell(const struct type *type, const char *name)
{
	unsigned links = 0;

	return spell(*type, name, &links);
}

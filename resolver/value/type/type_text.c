/*
 * C writes a type inside out, around the name that it declares: `int (*name)[4]`. So the chain of
 * links is followed from the name outwards. Pointers, arrays and functions grow the declarator, and
 * the last link gives the words that go before it.
 */
#include "resolver/value/type/type_text.h"

#include "resolver/value/type/dwarf_type.h"

#include <string.h>

/* Function types multiply the work at each level, so every link that is visited is counted. */
#define MAX_PRINTED_LINKS 256

static char *print(struct type type, const char *name, unsigned *links);

static void print_parameters(GString *text, const struct type *function, unsigned *links)
{
	g_autoptr(GArray) parameters = type_members(function);

	g_string_append(text, parameters->len ? "(" : "(void");
	for (unsigned i = 0; i < parameters->len && *links < MAX_PRINTED_LINKS; i++) {
		const struct type *type = &g_array_index(parameters, struct member, i).type;
		g_autofree char *one = type->kind == TYPE_VOID ? NULL : print(*type, "", links);

		g_string_append_printf(text, "%s%s", i ? ", " : "", one ?: "...");
	}
	g_string_append_c(text, ')');
}

/* Whether the declarator begins with `*`, `&` or `Class::*`. */
static bool is_pointer(const char *declarator)
{
	const char *star = strstr(declarator, "::*");

	return *declarator == '*' || *declarator == '&' ||
	       (star && (size_t)(star - declarator) < strcspn(declarator, "(["));
}

/* As print_link, for a vector or a pointer to a member. It also goes on to the next link. */
static bool print_unknown(struct type *type, GString *words, GString *declarator)
{
	struct type inner;
	const char *class_name;
	uint64_t size;

	if (dwarf_vector(type, &inner, &size)) {
		g_string_append_printf(
			words, "__attribute__((vector_size(%" G_GUINT64_FORMAT "))) ", size);
	} else if (dwarf_member_pointer(type, &inner, &class_name, &size)) {
		g_autofree char *start = g_strconcat(class_name, "::*", words->str, NULL);

		g_string_prepend(declarator, start);
		g_string_truncate(words, 0);
	} else {
		return false;
	}
	*type = inner;
	return true;
}

/* Adds one link to the declarator or to the words before it; false for the chain's last. */
static bool print_link(const struct type *type, GString *words, GString *declarator,
		       unsigned *links)
{
	if (type->kind == TYPE_POINTER && !type->name) {
		g_string_prepend(declarator, words->str);
		g_string_prepend_c(declarator, type->is_reference ? '&' : '*');
		g_string_truncate(words, 0);
	} else if (type->kind == TYPE_QUALIFIER) {
		/* GCC puts an array's qualifiers both on it and on its elements. */
		if (type->name && !strstr(words->str, type->name))
			g_string_append_printf(words, "%s ", type->name);
	} else if ((type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION) && !type->name) {
		if (is_pointer(declarator->str))
			g_string_append_c(g_string_prepend_c(declarator, '('), ')');
		if (type->kind == TYPE_FUNCTION)
			print_parameters(declarator, type, links);
		else
			g_string_append_printf(declarator,
					       type->count ? "[%" G_GUINT64_FORMAT "]" : "[]",
					       type->count);
	} else {
		return false;
	}
	return true;
}

static char *print(struct type type, const char *name, unsigned *links)
{
	g_autoptr(GString) declarator = g_string_new(name);
	GString *words = g_string_new(NULL);

	while (++*links < MAX_PRINTED_LINKS) {
		if (print_link(&type, words, declarator, links))
			type = type_next(&type);
		else if (!print_unknown(&type, words, declarator))
			break;
	}
	if (type.keyword)
		g_string_append_printf(words, "%s ", type.keyword);
	g_string_append(words, type.kind == TYPE_VOID ? "void" : type.name ?: "{...}");
	if (declarator->len)
		g_string_append_printf(words, " %s", declarator->str);
	return g_strchomp(g_string_free(words, FALSE));
}

char *type_text(const struct type *type, const char *name)
{
	unsigned links = 0;

	return print(*type, name, &links);
}

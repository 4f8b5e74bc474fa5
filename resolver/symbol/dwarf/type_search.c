#include "resolver/symbol/dwarf/type_search.h"

#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <string.h>

struct type_scope {
	const struct type_scope *outer;
	const char *name;
	bool is_optional; /* an inline namespace */
};

static void match_clear(struct type_match *match)
{
	g_free(match->name);
}

GArray *type_matches_new(void)
{
	GArray *matches = g_array_new(FALSE, FALSE, sizeof(struct type_match));

	g_array_set_clear_func(matches, (GDestroyNotify)match_clear);
	return matches;
}

/* Shortens the text by that ending, if it has it. */
static bool drop_end(const char *text, size_t *length, const char *ending)
{
	size_t rest = *length;

	for (size_t i = strlen(ending); i--;) {
		while (rest && text[rest - 1] == ' ')
			rest--;
		if (ending[i] != ' ' && (!rest || text[--rest] != ending[i]))
			return false;
	}
	*length = rest;
	return true;
}

static bool names_scope(const char *text, size_t length, const struct type_scope *scope)
{
	size_t rest = length;

	if (!scope)
		return !length;
	if (drop_end(text, &rest, scope->name) &&
	    (!rest || (drop_end(text, &rest, "::") && names_scope(text, rest, scope->outer))))
		return true;
	return scope->is_optional && names_scope(text, length, scope->outer);
}

/* Go's DWARF has `io/fs.PathError` for what the source and %T call `fs.PathError`. */
static bool names_without_path(const char *text, const char *name)
{
	size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.~%/");
	const char *slash = memrchr(name, '/', length);

	return slash && strcmp(text, slash + 1) == 0;
}

static char *full_name(const struct type_scope *scope)
{
	GString *name = g_string_new(NULL);

	for (; scope; scope = scope->outer)
		g_string_prepend(g_string_prepend(name, scope->name), "::");
	return g_string_free(name, FALSE);
}

static bool has_members(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_type(int tag)
{
	return has_members(tag) || tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef ||
	       tag == DW_TAG_base_type;
}

static void search_scope(Dwarf_Die *parent, const struct type_scope *outer, unsigned depth,
			 const char *name, GArray *matches)
{
	Dwarf_Die child;

	if (depth == DEEPEST_DIE)
		return;
	for_each_child (&child, parent) {
		int tag = dwarf_tag(&child);

		if (tag != DW_TAG_namespace && !is_type(tag))
			continue;

		struct type_scope own = {outer, dwarf_diename(&child),
					 tag == DW_TAG_namespace &&
						 die_flag(&child, DW_AT_export_symbols)};
		if (own.name && is_type(tag) &&
		    (names_scope(name, strlen(name), &own) || names_without_path(name, own.name)) &&
		    !dwarf_hasattr(&child, DW_AT_declaration))
			g_array_append_vals(matches, &(struct type_match){child, full_name(&own)},
					    1);
		if (tag == DW_TAG_namespace || has_members(tag))
			search_scope(&child, own.name ? &own : outer, depth + 1, name, matches);
	}
}

void type_search(Dwarf_Die *parent, const char *name, GArray *matches)
{
	search_scope(parent, NULL, 0, name, matches);
}

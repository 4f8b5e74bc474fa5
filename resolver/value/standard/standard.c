/*
 * Matches a type against the table. Each comparison of names is cheap, and only a type that passes
 * one has its members looked at.
 */
#include "resolver/value/standard/standard.h"

#include "resolver/value/standard/layout.h"
#include "resolver/value/standard/member_path.h"
#include "resolver/value/type/complete.h"

#include <dwarf.h>
#include <string.h>

static bool find_language(const struct type *type, enum layout_language *language)
{
	Dwarf_Die die = type->die;
	Dwarf_Die unit;

	if (type->kind != TYPE_STRUCT || !type->name || !die.addr ||
	    !dwarf_diecu(&die, &unit, NULL, NULL))
		return false;

	/* A unit that dwz made has no language. No name in C has a template's `<`. */
	int number = dwarf_srclang(&unit);
	if (number < 0 && type->context->function &&
	    dwarf_diecu(type->context->function, &unit, NULL, NULL))
		number = dwarf_srclang(&unit);
	*language = number == DW_LANG_Go     ? LAYOUT_GO
		    : number == DW_LANG_Rust ? LAYOUT_RUST
					     : LAYOUT_CXX;
	return true;
}

static bool has_name(const struct layout *layout, const char *name)
{
	if (!layout->name)
		return true;
	return strchr("<[,", layout->name[strlen(layout->name) - 1])
		       ? g_str_has_prefix(name, layout->name)
		       : strcmp(name, layout->name) == 0;
}

bool standard_has_name(const struct type *type)
{
	enum layout_language language;

	if (!find_language(type, &language))
		return false;
	for (size_t i = 0; i < layout_count; i++)
		if (layouts[i].language == language && layouts[i].name &&
		    has_name(&layouts[i], type->name))
			return true;
	return false;
}

static bool fits(const struct layout *layout, const struct value *value, bool completes,
		 struct standard *standard)
{
	struct layout_match match = {.whole = value};

	for (unsigned i = 0; i < LAYOUT_MAX_MEMBERS && layout->members[i]; i++) {
		match.members[i] = *value;
		if (!member_at_path(&match.members[i], layout->members[i], completes))
			return false;
	}
	*standard = (struct standard){.kind = layout->kind};
	return layout->read(&match, standard);
}

static bool find_layout(const struct value *value, enum layout_language language, bool completes,
			struct standard *standard)
{
	for (size_t i = 0; i < layout_count; i++)
		if (layouts[i].language == language && has_name(&layouts[i], value->type.name) &&
		    fits(&layouts[i], value, completes, standard))
			return true;
	return false;
}

/* Looking for a definition can take a walk through all the DWARF, so that comes last. */
static bool find_any_layout(struct value value, enum layout_language language,
			    struct standard *standard)
{
	if (find_layout(&value, language, false, standard))
		return true;
	if (language != LAYOUT_CXX || !standard_has_name(&value.type))
		return false;
	value.type = type_complete(value.type);
	return value.type.name && find_layout(&value, language, true, standard);
}

bool standard_recognise(const struct value *value, struct standard *standard)
{
	enum layout_language language;

	if (!find_language(&value->type, &language) || !find_any_layout(*value, language, standard))
		return false;

	if (standard->kind != STANDARD_STRING && standard->kind != STANDARD_SEQUENCE)
		return true;

	/* The units of a wide string are no bytes of text, and a sequence of `char` is as char[N].
	 */
	struct type element = type_resolve(type_next(&standard->inner.type));
	if (element.size != 1)
		standard->kind = STANDARD_SEQUENCE;
	else if (type_is_char(&element))
		standard->kind = STANDARD_STRING;
	return true;
}

#include "resolver/symbol/dwarf/die.h"

#include <dwarf.h>
#include <glib.h>
#include <string.h>

#define LONGEST_CHAIN 16

bool die_read(Dwarf_Die *die, unsigned attribute, uint64_t *number)
{
	Dwarf_Attribute found;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), number) == 0;
}

uint64_t die_read_or(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
	uint64_t number;

	return die_read(die, attribute, &number) ? number : otherwise;
}

unsigned die_number(Dwarf_Die *die, unsigned attribute)
{
	return die_read_or(die, attribute, 0);
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) == 0 && flag;
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr(die, attribute, &found), result);
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

const char *die_scope_name(Dwarf_Die *die)
{
	bool is_namespace = dwarf_tag(die) == DW_TAG_namespace;

	return dwarf_diename(die) ?: (is_namespace ? "(anonymous namespace)" : "{unnamed}");
}

const char *die_linkage_name(Dwarf_Die *die)
{
	return die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name);
}

static Dwarf_Line *entry_row(Dwarf_Die *die)
{
	Dwarf_Addr entry;
	Dwarf_Die unit;

	if (!die_entry(die, &entry) || !dwarf_diecu(die, &unit, NULL, NULL))
		return NULL;
	return dwarf_getsrc_die(&unit, entry);
}

/* Go before 1.20 does not say where a function is declared, but its first row does. */
static Dwarf_Line *opening_row(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram ? entry_row(die) : NULL;
}

unsigned die_line(Dwarf_Die *die)
{
	int line = (int)die_number(die, DW_AT_decl_line);

	if (!line)
		dwarf_lineno(opening_row(die), &line);
	return line;
}

/* dwarf_decl_file takes DWARF 5's file 0 for "none", and fails in split units. */
static const char *file_attribute(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word number;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) != 0 ||
	    !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (number == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

/*
 * Go names no file for a function that it inlines. An instance's calls are made from that file, and
 * if it inlines none, all its code is from there.
 */
static const char *file_of_go_instance(Dwarf_Die *die)
{
	Dwarf_Die child;

	for_each_child (&child, die)
		if (dwarf_tag(&child) == DW_TAG_inlined_subroutine)
			return file_attribute(&child, DW_AT_call_file);
	return dwarf_linesrc(entry_row(die), NULL, NULL);
}

const char *die_file(Dwarf_Die *die)
{
	const char *file = file_attribute(die, DW_AT_decl_file);

	if (!file && dwarf_tag(die) == DW_TAG_inlined_subroutine && die_is_by_go(die))
		return file_of_go_instance(die);
	return file ?: dwarf_linesrc(opening_row(die), NULL, NULL);
}

const char *die_unit_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) ? die_string(&unit, attribute) : NULL;
}

bool die_is_by_gcc(Dwarf_Die *die)
{
	return g_str_has_prefix(die_unit_string(die, DW_AT_producer) ?: "", "GNU ");
}

bool die_is_by_go(Dwarf_Die *die)
{
	return g_str_has_prefix(die_unit_string(die, DW_AT_producer) ?: "", "Go cmd/compile");
}

bool die_is_from_go_table(Dwarf_Die *die)
{
	return g_strcmp0(die_unit_string(die, DW_AT_producer), GO_TABLE_PRODUCER) == 0;
}

static Dwarf_Die follow(Dwarf_Die die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Die next;

	for (int i = 0;
	     i < LONGEST_CHAIN && dwarf_formref_die(dwarf_attr(&die, attribute, &found), &next);
	     i++)
		die = next;
	return die;
}

Dwarf_Die die_origin(Dwarf_Die *die)
{
	return follow(*die, DW_AT_abstract_origin);
}

Dwarf_Die die_declaration(Dwarf_Die *die)
{
	return follow(die_origin(die), DW_AT_specification);
}

bool die_entry(Dwarf_Die *die, Dwarf_Addr *address)
{
	Dwarf_Addr base;
	Dwarf_Addr end;

	return (dwarf_entrypc(die, address) == 0 ||
		dwarf_ranges(die, 0, &base, address, &end) > 0) &&
	       is_code_address(*address);
}

/* Unlike a recursive call, the call to a part is said to be where the function is declared. */
bool die_continues(Dwarf_Die *die, Dwarf_Die *parent)
{
	if (die_origin(die).addr != die_origin(parent).addr)
		return false;

	unsigned line = die_number(die, DW_AT_call_line);
	return !line || (line == die_number(die, DW_AT_decl_line) &&
			 die_number(die, DW_AT_call_column) == die_number(die, DW_AT_decl_column));
}

/* What comes before the last "./" or "../" depends on where the compiler was run. */
static const char *certain_part(const char *path)
{
	const char *dots = g_strrstr(path, "./");

	return dots ? dots + 2 : path;
}

bool same_source_file(const char *first, const char *second)
{
	if (!first || !second)
		return false;
	first = certain_part(first);
	second = certain_part(second);

	bool first_is_longer = strlen(first) > strlen(second);
	const char *longer = first_is_longer ? first : second;
	const char *shorter = first_is_longer ? second : first;
	size_t extra = strlen(longer) - strlen(shorter);

	return strcmp(longer + extra, shorter) == 0 && (!extra || longer[extra - 1] == '/');
}

#include "fs/probe/point_name.h"

#include <string.h>

#define LONGEST_LABEL 64

static bool parse_word(const char *word, struct point *point, GError **error)
{
	static const char *const words[] = {
		[POINT_ENTRY] = "entry",
		[POINT_RETURN] = "return",
		[POINT_CALL] = "call",
		[POINT_GRAPH] = "graph",
	};

	for (point->kind = 0; point->kind < G_N_ELEMENTS(words); point->kind++)
		if (strcmp(word, words[point->kind]) == 0)
			return true;
	return refuse(error, EINVAL,
		      "\"%s\" is not a point; the points are entry, return, call, graph, line/N, "
		      "line/+N and offset/N, in lower case",
		      word);
}

static bool parse_number(const char *text, struct point *point, GError **error)
{
	bool is_hex = point->kind == POINT_OFFSET && g_ascii_strncasecmp(text, "0x", 2) == 0;
	const char *digits = text + (is_hex ? 2 : 0);
	g_autoptr(GError) problem = NULL;
	guint64 number;

	point->relative = point->kind == POINT_LINE && *text == '+';
	if (g_ascii_string_to_unsigned(digits + point->relative, is_hex ? 16 : 10, 0, G_MAXINT,
				       &number, &problem)) {
		point->number = number;
		return true;
	}
	if (problem->code == G_NUMBER_PARSER_ERROR_OUT_OF_BOUNDS)
		return refuse(error, ERANGE, "%s is beyond any function; see its lines and info",
			      text);
	if (point->kind == POINT_LINE)
		return refuse(error, EINVAL,
			      "\"%s\" is not a line; write its number, or +N to count from the "
			      "function's first line",
			      text);
	return refuse(error, EINVAL, "\"%s\" is not an offset; write decimal or 0x digits", text);
}

static bool check_label(const char *label, GError **error)
{
	size_t length = strlen(label);

	if (length && length <= LONGEST_LABEL &&
	    strspn(label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-") == length)
		return true;
	return refuse(error, EINVAL, "\"%s\" is not a label; use 1 to %d letters, digits, _ and -",
		      label, LONGEST_LABEL);
}

bool point_name_parse(enum point_kind within, const char *name, struct point *point, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(name, "@", 2);
	const char *place = parts[0] ? parts[0] : "";

	*point = (struct point){.kind = within};
	if (g_str_has_suffix(name, LIVE_SUFFIX))
		return refuse(
			error, EINVAL,
			"a %s probe is made by opening it; cat a valid point's name with that "
			"ending",
			LIVE_SUFFIX);
	if (within == POINT_ENTRY ? !parse_word(place, point, error)
				  : !parse_number(place, point, error))
		return false;
	return !parts[1] || check_label(parts[1], error);
}

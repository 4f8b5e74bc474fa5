/* This finds where each set ends, and asks fnmatch what is in it. */
#include "fs/engine/compile/filter/pattern.h"

#include "fs/filter/glob_text.h"

#include <fnmatch.h>
#include <string.h>
#include <wctype.h>

/* The length of a "[:digit:]" or the like at `text`, or 0. */
static size_t class_length(const char *text)
{
	size_t letters = text[1] == ':' ? strspn(text + 2, G_CSET_a_2_z) : 0;
	g_autofree char *name = g_strndup(text + 2, letters);

	return wctype(name) && g_str_has_prefix(text + 2 + letters, ":]") ? letters + 4 : 0;
}

/*
 * The length of the set that begins with a "[". Where fnmatch's reading of what is malformed or
 * rare depends on the byte that it is given, 0.
 */
static size_t bracket_length(const char *text)
{
	const char *first = text + 1 + (text[1] == '!' || text[1] == '^');
	const char *at = first;

	for (; *at && (*at != ']' || at == first); at++) {
		if (*at == '\\' && at[1]) {
			at++;
		} else if (*at == '[' && at[1] && strchr(":=.", at[1])) {
			if (at[-1] == '-' || !class_length(at))
				return 0;
			at += class_length(at) - 1;
		}
	}
	if (*at)
		return at + 1 - text;
	return strpbrk(first, "[-\\") ? 0 : 1; /* one that is not closed stands for itself */
}

/* Returns how much of the text it takes, or 0 if that is unknown. */
static size_t read_set(const char *text, struct pattern_set *set)
{
	if (*text == '?') {
		memset(set->has + 1, true, sizeof(set->has) - 1);
		return 1;
	}
	if (*text == '\\') {
		set->has[(unsigned char)text[1]] = text[1]; /* at the end, it matches nothing */
		return text[1] ? 2 : 1;
	}

	size_t length = *text == '[' ? bracket_length(text) : 1;
	g_autofree char *bracket = length > 1 ? g_strndup(text, length) : NULL;

	set->has[(unsigned char)*text] = true;
	for (unsigned byte = 1; bracket && byte < G_N_ELEMENTS(set->has); byte++)
		set->has[byte] = fnmatch(bracket, (char[]){(char)byte, '\0'}, 0) == 0;
	return length;
}

struct pattern *pattern_parse(struct text glob, bool is_counted, unsigned most)
{
	struct stand_ins stand_ins;
	g_autofree char *replaced = glob_for_fnmatch(glob, &stand_ins);
	const char *text = replaced;
	struct pattern *pattern = g_new0(struct pattern, 1);

	pattern->sets = g_array_new(FALSE, FALSE, sizeof(struct pattern_set));
	for (size_t length; *text; text += length) {
		struct pattern_set set = {.follows_star = pattern->ends_with_star};

		pattern->ends_with_star = *text == '*';
		length = pattern->ends_with_star ? 1 : read_set(text, &set);
		if (pattern->ends_with_star)
			continue;
		if (!length || pattern->sets->len == most) {
			pattern->ends_with_star = pattern->is_inexact = true;
			break;
		}
		set.has[0] = is_counted && set.has[(unsigned char)stand_ins.for_nul];
		set.has[(unsigned char)stand_ins.for_nul] =
			set.has[(unsigned char)stand_ins.for_itself];
		g_array_append_val(pattern->sets, set);
	}
	return pattern;
}

void pattern_free(struct pattern *pattern)
{
	g_array_unref(pattern->sets);
	g_free(pattern);
}

unsigned char pattern_set_only(const struct pattern_set *set)
{
	const bool *first = memchr(set->has, true, sizeof(set->has));

	return first && first == memrchr(set->has, true, sizeof(set->has)) ? first - set->has : 0;
}

#include "resolver/plan/follow.h"

#include "resolver/common/name.h"

#include <errno.h>
#include <string.h>

#define MOST_WORDS 100

void follow_free(struct follow_words *parsed)
{
	g_ptr_array_unref(parsed->added);
	g_ptr_array_unref(parsed->excluded);
	g_string_free(parsed->shown, TRUE);
	g_free(parsed);
}

static bool take_depth(struct follow_words *parsed, const char *word, bool *has_depth,
		       GError **error)
{
	guint64 depth;

	if (!g_ascii_string_to_unsigned(word, 10, 0, DEEPEST_IN_GRAPH, &depth, NULL))
		return refuse(error, EINVAL,
			      "follow: \"%s\" is no depth; write a number from 0 to %d, and names "
			      "or globs after a space, as in 4 ext4_*",
			      word, DEEPEST_IN_GRAPH);
	if (*has_depth)
		return refuse(error, EINVAL, "follow: %s is a second depth; write only one", word);
	parsed->depth = depth;
	*has_depth = true;
	return true;
}

static bool take_word(struct follow_words *parsed, const char *word, bool *has_depth,
		      GError **error)
{
	bool is_excluded = *word == '-';

	if (g_ascii_isdigit(word[is_excluded || *word == '+']))
		return take_depth(parsed, word, has_depth, error);
	if (!word[is_excluded] || !text_is_printable(word, ""))
		return refuse(error, EINVAL,
			      "follow: \"%s\" names no function; write a name or a glob, with - "
			      "right in front to leave it out",
			      word);
	if (parsed->added->len + parsed->excluded->len == MOST_WORDS)
		return refuse(error, E2BIG,
			      "follow: it takes at most %d names; write globs, and quote them so "
			      "that the shell leaves them alone",
			      MOST_WORDS);
	g_ptr_array_add(is_excluded ? parsed->excluded : parsed->added,
			g_strdup(word + is_excluded));
	return true;
}

struct follow_words *follow_parse(const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text ?: "", " \t\r\n\v\f", -1);
	owned(follow_words) parsed = g_new(struct follow_words, 1);
	bool has_depth = false;

	*parsed =
		(struct follow_words){DEFAULT_FOLLOW_DEPTH, g_ptr_array_new_with_free_func(g_free),
				      g_ptr_array_new_with_free_func(g_free), g_string_new(NULL)};
	for (char **word = words; *word; word++) {
		if (!**word)
			continue;
		if (!take_word(parsed, *word, &has_depth, error))
			return NULL;
		g_string_append_printf(parsed->shown, "%s%s", parsed->shown->len ? " " : "", *word);
	}
	return g_steal_pointer(&parsed);
}

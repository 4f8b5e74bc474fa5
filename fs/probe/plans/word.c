#include "fs/probe/plans/word.h"

#include "fs/filter/filter_token.h"
#include "fs/summary/aggregation.h"

static void word_clear(struct setting_word *word)
{
	g_free(word->text);
}

GArray *words_new(void)
{
	GArray *words = g_array_new(FALSE, FALSE, sizeof(struct setting_word));

	g_array_set_clear_func(words, (GDestroyNotify)word_clear);
	return words;
}

void words_add(GArray *words, char *text, enum setting setting, const char *whole, const char *at)
{
	g_array_append_vals(words, &(struct setting_word){text, setting, whole, at}, 1);
}

struct setting_word *words_at(const GArray *words, unsigned index)
{
	return &g_array_index(words, struct setting_word, index);
}

GArray *words_split(enum setting setting, const char *text)
{
	g_auto(GStrv) names = aggregation_split(text);
	GArray *words = words_new();
	const char *rest = text;

	for (char **name = names; *name; name++) {
		const char *at = strstr(rest, *name);

		words_add(words, g_strdup(*name), setting, text, at);
		rest = at + strlen(*name);
	}
	return words;
}

const char *word_after_start(const char *word)
{
	size_t length = strlen(START_PREFIX);

	return g_ascii_strncasecmp(word, START_PREFIX, length) == 0 ? word + length : NULL;
}

bool word_is_one_of(const char *word, const char *const *names)
{
	g_autofree char *lower = g_ascii_strdown(word, -1);

	return g_strv_contains(names, lower);
}

/* What follows `NAME=`, or NULL. */
static const char *find_named(const char *args, const char *name)
{
	g_autofree char *opening = g_strconcat(name, "=", NULL);

	for (const char *at = args; (at = strstr(at, opening)); at++)
		if (at == args || g_ascii_isspace(at[-1]))
			return at + strlen(opening);
	return NULL;
}

bool args_give_name(const char *args, const char *name)
{
	return find_named(args, name);
}

bool args_name_start(const char *args, const char *name)
{
	return word_after_start(find_named(args, name) ?: "");
}

bool word_place_refusal(const struct setting_word *word, GError **error)
{
	g_autoptr(GError) problem = g_steal_pointer(error);

	tokens_refuse(&(struct tokens){.text = word->whole}, word->at, error, "%s",
		      problem->message);
	(*error)->code = problem->code;
	return false;
}

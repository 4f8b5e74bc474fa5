#include "fs/probe/plans/hidden.h"

#include "fs/filter/filter_token.h"
#include "resolver/value/args/split.h"

struct needs {
	GArray *words;
	const char *args;
	bool has_start;
	const struct plan *plan; /* or NULL */
};

static void need(const struct needs *needs, const struct setting_word *word)
{
	for (unsigned i = 0; i < needs->words->len; i++)
		if (strcmp(words_at(needs->words, i)->text, word->text) == 0)
			return;
	if (!args_give_name(needs->args, word->text))
		words_add(needs->words, g_strdup(word->text), word->setting, word->whole, word->at);
}

static bool is_task_field(const char *word)
{
	static const char *const names[] = {"pid", "ppid", "uid", "gid", "cgroup", NULL};

	return word_is_one_of(word + (*word == '$'), names) ||
	       g_ascii_strncasecmp(word, "$task", strlen("$task")) == 0;
}

static bool needs_no_args(const struct needs *needs, const char *word)
{
	static const char *const builtins[] = {"comm", "tid", "cpu", "time", "stack", NULL};
	const char *of_start = needs->has_start ? word_after_start(word) : NULL;

	return of_start ? word_is_one_of(of_start, builtins) || is_task_field(of_start)
			: is_task_field(word);
}

/* A field that `args` gives, or a part of one. */
static const struct field *find_given(const struct plan *plan, const char *name)
{
	for (unsigned i = 0; plan_has_own_site(plan, i); i++) {
		const struct field *field = site_find_field(plan->sites->pdata[i], name);

		if (field && !field->is_hidden)
			return field;
		if ((field = site_find_part(plan->sites->pdata[i], name)))
			return field;
	}
	return plan->start ? find_given(plan->start, name) : NULL;
}

static bool shows_members_of(const struct plan *plan, const char *name)
{
	for (unsigned i = 0; plan_has_own_site(plan, i); i++)
		if (site_shows_members_of(plan->sites->pdata[i], name))
			return true;
	return plan->start && shows_members_of(plan->start, name);
}

/* After an operator, `file.txt` is a string unless the field `file` surely has members. */
static bool leads_from_field(const struct needs *needs, const char *word, bool may_be_text)
{
	g_autofree char *name = g_strdup(word);

	if (!needs->plan || find_given(needs->plan, word))
		return false;
	if (!may_be_text && shows_members_of(needs->plan, word))
		return true;
	for (char *dot; (dot = strrchr(name, '.'));) {
		*dot = '\0';

		const struct field *field = find_given(needs->plan, name);
		if (field)
			return !may_be_text || field->length || field->shape;
	}
	return false;
}

/* After an operator, a word can also be a glob, or a constant such as PID. */
static bool may_be_field(const struct tokens *tokens, enum test_kind before)
{
	if (tokens->kind != TOKEN_WORD || test_takes_glob(before))
		return false;
	return before < TEST_EQUAL || !g_ascii_isupper(*tokens->start) ||
	       word_after_start(tokens->word->str);
}

/* A mistake is left for the filter's parser to find. */
static void add_of_filter(const struct needs *needs, const char *text)
{
	g_autoptr(GString) word = g_string_new(NULL);
	struct tokens tokens = {.text = text, .end = text, .word = word};
	enum test_kind before = TEST_AND;

	while (tokens_advance(&tokens, NULL) && tokens.kind != TOKEN_END) {
		if (before >= TEST_EQUAL && !tokens_join_parts(&tokens, NULL))
			return;
		if (may_be_field(&tokens, before) &&
		    (needs_no_args(needs, word->str) ||
		     leads_from_field(needs, word->str, before >= TEST_EQUAL)))
			need(needs,
			     &(struct setting_word){word->str, SETTING_FILTER, text, tokens.start});
		before = tokens.kind == TOKEN_OPERATOR ? tokens.test : TEST_AND;
	}
}

static void add_of_list(const struct needs *needs, enum setting setting, const char *text)
{
	g_autoptr(GArray) words = words_split(setting, text);

	for (unsigned i = 0; i < words->len; i++)
		if (needs_no_args(needs, words_at(words, i)->text) ||
		    leads_from_field(needs, words_at(words, i)->text, false))
			need(needs, words_at(words, i));
}

static void add_of_match(const struct needs *needs, const GArray *words)
{
	for (unsigned i = 0; i < words->len; i++)
		if (!match_is_builtin(words_at(words, i)->text))
			need(needs, words_at(words, i));
}

GArray *hidden_words(const char *const texts[SETTINGS], const struct match *match,
		     const struct plan *plan)
{
	struct needs needs = {words_new(), texts[SETTING_ARGS], match, plan};

	if (match) {
		add_of_match(&needs, match->ends);
		add_of_match(&needs, match->starts);
	}
	add_of_filter(&needs, texts[SETTING_FILTER]);
	add_of_list(&needs, SETTING_BY, texts[SETTING_BY]);
	add_of_list(&needs, SETTING_VALUE, texts[SETTING_VALUE]);
	return needs.words;
}

static bool is_shown(const struct plan *plan, const char *name)
{
	for (unsigned i = 0; plan_has_own_site(plan, i); i++) {
		const struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < site->fields->len; j++) {
			const struct field *field = site->fields->pdata[j];

			if (!field->is_hidden && strcmp(field->name, name) == 0)
				return true;
		}
	}
	return plan->start && is_shown(plan->start, name);
}

/* Whether the field of that name is what the name alone would give, and no other value or type. */
static bool is_plain(const char *args, const char *name)
{
	static const char *const lists[] = {"$params", "$vars", NULL};
	g_auto(GStrv) words = split_words(args, WHITE_SPACE);
	const char *value = word_after_start(name) ?: name;

	for (char **word = words; *word && !args_give_name(args, name); word++) {
		const char *given = value == name ? *word : word_after_start(*word);

		if (given &&
		    (strcmp(given + (*given == '$'), value) == 0 || word_is_one_of(given, lists)))
			return true;
	}
	return !words[0];
}

bool hidden_keep_meaning(const GArray *words, const char *former_args, const struct plan *former,
			 const struct plan *plan, enum setting *culprit, GError **error)
{
	for (unsigned i = 0; i < words->len; i++) {
		const struct setting_word *word = words_at(words, i);

		if (is_plain(former_args, word->text) || !is_shown(former, word->text) ||
		    is_shown(plan, word->text))
			continue;
		*culprit = word->setting;
		refuse(error, EINVAL, "without its field in args, %s would mean another value",
		       word->text);
		return word_place_refusal(word, error);
	}
	return true;
}

char *hidden_join(const GArray *words, unsigned count)
{
	GString *joined = g_string_new(NULL);

	for (unsigned i = 0; i < count; i++)
		g_string_append_printf(joined, "%s%s", i ? " " : "", words_at(words, i)->text);
	return g_string_free(joined, FALSE);
}

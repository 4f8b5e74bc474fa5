/*
 *   match = { FIELD | END_FIELD "=" ["start."] START_FIELD }     with spaces or commas between
 */
#include "fs/probe/plans/match.h"

#include "resolver/plan/parts.h"
#include "resolver/value/args/field_name.h"
#include "resolver/value/args/split.h"

#define SPACES " \t\r\n\v\f"
#define BLANKS " \t\r\v\f"
#define MOST_MATCH_FIELDS 16

/* The fields that every hit has, and that can be the same at two. */
static const char *const builtin_numbers[] = {"tid", "cpu", NULL};
static const char *const builtin_texts[] = {"comm", "function", NULL};

bool match_is_builtin(const char *name)
{
	const char *value = word_after_start(name) ?: name;

	return word_is_one_of(value, builtin_numbers) || word_is_one_of(value, builtin_texts);
}

void match_free(struct match *match)
{
	g_array_unref(match->ends);
	g_array_unref(match->starts);
	g_string_free(match->shown, TRUE);
	g_free(match);
}

G_GNUC_PRINTF(4, 5)
static bool refuse_word(const struct setting_word *word, int code, GError **error,
			const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	refuse(error, code, "%s", message);
	return word_place_refusal(word, error);
}

/* Moves `*next` past a field, and the blanks after it. */
static bool read_field(const char *text, const char **next, GArray *words, GError **error)
{
	size_t length = word_length(*next, SPACES ",=");
	g_autofree char *typed = g_strndup(*next, length);

	words_add(words, with_single_spaces(typed), SETTING_MATCH, text, *next);
	*next += length + strspn(*next + length, BLANKS);
	return length ||
	       refuse_word(words_at(words, words->len - 1), EINVAL, error,
			   "a field is missing; write FIELD or END_FIELD=START_FIELD, with "
			   "a single =");
}

static bool check_side(const struct setting_word *word, const char *value, GError **error)
{
	static const char *const unfit[] = {"time", "point", "probe", "stack", "duration", NULL};
	static const char *const lists[] = {"$params", "$vars", NULL};

	if (!*value)
		return refuse_word(word, EINVAL, error, "a field is missing after %s", word->text);
	if (word_is_one_of(value, lists))
		return refuse_word(word, EINVAL, error,
				   "%s is a list of variables; name those that must be equal",
				   value);
	return !word_is_one_of(value, unfit) ||
	       refuse_word(word, EINVAL, error,
			   "%s cannot pair two hits; name a value, or tid, cpu, comm or pid",
			   value);
}

static void rename_word(struct setting_word *word, const char *prefix, const char *value)
{
	g_autofree char *name =
		match_is_builtin(value) ? g_ascii_strdown(value, -1) : g_strdup(value);

	g_free(word->text);
	word->text = g_strconcat(prefix, name, NULL);
}

/* Turns the words of a pair, as typed, into the names of fields. */
static bool name_pair(struct setting_word *end, struct setting_word *start, const char *args,
		      GError **error)
{
	const char *value = word_after_start(start->text) ?: start->text;

	if (word_after_start(end->text))
		return refuse_word(end, EINVAL, error,
				   "%s is a field of the start, and the end's comes first; write "
				   "FIELD or END_FIELD=START_FIELD",
				   end->text);
	if (!check_side(end, end->text, error) || !check_side(start, value, error))
		return false;
	rename_word(end, "", end->text);
	rename_word(start, args_name_start(args, value) ? "" : START_PREFIX, value);
	return true;
}

static bool read_pair(struct match *match, const char *text, const char **next, const char *args,
		      GError **error)
{
	unsigned index = match->ends->len;
	const char *again = *next;

	if (!read_field(text, next, match->ends, error))
		return false;

	bool has_two = **next == '=';
	if (has_two)
		*next += 1 + strspn(*next + 1, BLANKS);
	if (!read_field(text, has_two ? next : &again, match->starts, error))
		return false;

	struct setting_word *end = words_at(match->ends, index);
	struct setting_word *start = words_at(match->starts, index);
	if (index == MOST_MATCH_FIELDS)
		return refuse_word(end, E2BIG, error, "match takes at most %d fields; name fewer",
				   MOST_MATCH_FIELDS);
	g_string_append_printf(match->shown, "%s%s%s%s", index ? " " : "", end->text,
			       has_two ? "=" : "", has_two ? start->text : "");
	return name_pair(end, start, args, error);
}

struct match *match_parse(const char *text, const char *args, GError **error)
{
	owned(match) match = g_new(struct match, 1);

	*match = (struct match){words_new(), words_new(), g_string_new(NULL)};
	for (const char *next = text; *(next += strspn(next, SPACES ","));)
		if (!read_pair(match, text, &next, args, error))
			return NULL;
	return g_steal_pointer(&match);
}

/* What a field is, over all the sites that have it. */
struct match_traits {
	bool is_text;
	bool is_number;
	bool is_whole;
	bool is_string_list;
	const char *some_part;
	unsigned loops; /* over strings and arrays, where they are most */
	const char *unfit;
	const char *why_unknown;
};

static void add_traits(struct match_traits *traits, const struct field *field)
{
	traits->is_string_list |= field->style == STYLE_STRINGS;
	if (field->kind == FIELD_UNKNOWN)
		traits->why_unknown = traits->why_unknown ?: field->why;
	else if (field_is_whole(field))
		traits->is_whole = true;
	else if (field->kind == FIELD_STRING)
		traits->is_text = true;
	else if (field->kind == FIELD_FLOAT)
		traits->unfit = "a floating-point number";
	else if (!field->number)
		traits->unfit = "an array";
	else
		traits->is_number = true;
}

static void add_traits_at(struct match_traits *traits, const GPtrArray *fields, unsigned index)
{
	unsigned loops = 0;

	add_traits(traits, fields->pdata[index]);
	traits->some_part = traits->some_part ?: first_plain_part(fields, index);
	for (unsigned end = parts_end(fields, index); index < end; index++)
		loops += ((const struct field *)fields->pdata[index])->address != NULL;
	traits->loops = MAX(traits->loops, loops);
}

static struct match_traits traits_of(const struct plan *plan, const char *word)
{
	g_autofree char *name = word_as_name(word);
	const char *value = word_after_start(name) ?: name;
	struct match_traits traits = {.is_text = word_is_one_of(value, builtin_texts),
				      .is_number = word_is_one_of(value, builtin_numbers)};

	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];

		for (unsigned j = 0; j < site->fields->len; j++)
			if (strcmp(((const struct field *)site->fields->pdata[j])->name, name) == 0)
				add_traits_at(&traits, site->fields, j);
	}
	return traits;
}

/* `side` is "end" or "start". */
static bool check_field(const struct setting_word *word, const struct match_traits *traits,
			const char *side, GError **error)
{
	if (traits->unfit)
		return refuse_word(word, EINVAL, error,
				   "%s is %s; match takes whole numbers, pointers and strings, so "
				   "name an element or give it a :TYPE",
				   word->text, traits->unfit);
	if (traits->is_text && traits->is_number)
		return refuse_word(word, EINVAL, error,
				   "%s is a string at some sites and a number at others; give it a "
				   ":TYPE",
				   word->text);
	if (traits->is_text || traits->is_number || traits->is_whole)
		return true;
	if (traits->why_unknown)
		return refuse_word(word, EINVAL, error,
				   "%s is always ? at the %s (%s); match on another value",
				   word->text, side, traits->why_unknown);
	return refuse_word(
		word, EINVAL, error,
		"%s is not a single field of the %s; write END_FIELD=START_FIELD, and of "
		"a struct name the members",
		word->text, side);
}

static bool check_pair(const struct setting_word *end, const struct setting_word *start,
		       const struct plan *plan, unsigned *loops, GError **error)
{
	struct match_traits at_end = traits_of(plan, end->text);
	struct match_traits at_start = traits_of(plan->start, start->text);

	if (!check_field(end, &at_end, "end", error) ||
	    !check_field(start, &at_start, "start", error))
		return false;
	*loops += MAX(at_end.loops, at_start.loops);
	if (*loops > MOST_MATCH_FIELDS)
		return refuse_word(end, E2BIG, error,
				   "match takes at most %d strings, and those in the parts of %s "
				   "count; name the parts that must be equal",
				   MOST_MATCH_FIELDS, end->text);

	if (at_end.is_string_list != at_start.is_string_list)
		return refuse_word(
			end, EINVAL, error,
			"%s is a list of strings and %s is not, so they are never equal; "
			"name one string, as in argv[0]:string",
			at_end.is_string_list ? end->text : start->text,
			at_end.is_string_list ? start->text : end->text);

	const char *part = at_end.some_part ?: at_start.some_part;
	if (at_end.is_whole != at_start.is_whole)
		return refuse_word(end, EINVAL, error,
				   "%s has parts and %s has none; name a part%s%s",
				   at_end.is_whole ? end->text : start->text,
				   at_end.is_whole ? start->text : end->text,
				   part ? ", such as " : "", part ?: "");
	return at_end.is_whole || at_end.is_text == at_start.is_text ||
	       refuse_word(
		       end, EINVAL, error,
		       "%s is a string and %s a number, so they are never equal; add :string to "
		       "the number, or :x64 to the string to compare addresses",
		       at_end.is_text ? end->text : start->text,
		       at_end.is_text ? start->text : end->text);
}

static GStrv names_of(const GArray *words)
{
	GStrv names = g_new0(char *, words->len + 1);

	for (unsigned i = 0; i < words->len; i++)
		names[i] = word_as_name(words_at(words, i)->text);
	return names;
}

bool match_apply(const struct match *match, struct plan *end, GError **error)
{
	unsigned loops = 0;

	for (unsigned i = 0; i < match->ends->len; i++)
		if (!check_pair(words_at(match->ends, i), words_at(match->starts, i), end, &loops,
				error))
			return false;
	end->match = names_of(match->ends);
	end->start->match = names_of(match->starts);
	return true;
}

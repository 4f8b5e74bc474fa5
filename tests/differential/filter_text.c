/* Writes random filters. A comparison that the parser refuses is drawn again. */
#include "fs/event/in_words.h"
#include "fs/filter/filter_parse.h"
#include "tests/differential/chance.h"
#include "tests/differential/subject.h"

#include <arpa/inet.h>

/* So many always fit a program, if one at most is of strings. */
#define FEW_COMPARISONS 5
#define SHORT_GLOB 24

struct draft {
	const struct subject *subject;
	GString *text;
	bool is_plain;
	unsigned of_strings;
};

static bool can_be(const struct subject *subject, const char *name, enum field_kind kind)
{
	for (unsigned i = 0; i < subject->layout->plan->sites->len; i++) {
		const struct site_layout *site = &subject->layout->sites[i];

		for (unsigned j = 0; j < site->field_count; j++)
			if (site->fields[j].key == field_key(name) &&
			    site->fields[j].field->kind == kind)
				return true;
	}
	return kind == FIELD_STRING && strcmp(name, "comm") == 0;
}

static bool can_have(const struct subject *subject, const char *name,
		     bool (*has)(const struct field *field))
{
	for (unsigned i = 0; i < subject->layout->plan->sites->len; i++)
		if (has(site_find_field(subject->layout->plan->sites->pdata[i], name)))
			return true;
	return false;
}

static void add_name(struct draft *draft, bool may_be_stack)
{
	static const char *const fields[SUBJECT_FIELDS] = {"f0", "f1", "f2", "f3", "f4", "f5"};
	static const char *const others[] = {"time",	 "cpu",	  "comm",  "comm",     "tid",
					     "function", "point", "probe", "duration", "duration"};
	const char *name = one_in(4) ? ANY_OF(others) : ANY_OF(fields);

	if (one_in(20))
		name = "stack";
	draft->is_plain &= !can_be(draft->subject, name, FIELD_SYMBOL) &&
			   !can_have(draft->subject, name, field_has_words) &&
			   (may_be_stack || strcmp(name, "stack") != 0);
	draft->of_strings += can_be(draft->subject, name, FIELD_STRING);
	g_string_append(draft->text, name);
}

static void add_number(struct draft *draft)
{
	static const char *const endings[] = {"", "", "", "", ".0", ".5", ".1", ".999", "us"};
	static const char *const names[] = {"A",
					    "B",
					    "A|B",
					    "true",
					    "NULL",
					    "-EPERM",
					    "EIO",
					    "-0xffffffffffffffff",
					    "-0xc000000000000000"};
	uint64_t number = ANY_OF(draft->subject->numbers);

	number += one_in(2) ? 0 : below(3) - 1ULL;
	if (one_in(10))
		g_string_append(draft->text, ANY_OF(names));
	else if (one_in((int64_t)number < 0 ? 2 : 10))
		g_string_append_printf(draft->text, "-%" G_GUINT64_FORMAT "%s", -number,
				       ANY_OF(endings));
	else
		g_string_append_printf(draft->text, "%" G_GUINT64_FORMAT "%s", number,
				       ANY_OF(endings));
}

static void add_address(struct draft *draft)
{
	bool is_short = one_in(2), is_mapped = !is_short && one_in(3);
	struct in6_addr address =
		subject_address(ANY_OF(draft->subject->numbers), is_short || is_mapped);
	char text[INET6_ADDRSTRLEN];

	inet_ntop(is_short ? AF_INET : AF_INET6, &address.s6_addr32[is_short ? 3 : 0], text,
		  sizeof(text));
	if (one_in(4))
		g_string_append_printf(draft->text, is_short ? "%s:0" : "[%s]:0", text);
	else
		g_string_append_printf(draft->text, "%s/%u", text, below(is_short ? 33 : 129));
}

static void add_quoted(struct draft *draft, const GString *bytes)
{
	g_string_append_c(draft->text, '"');
	for (size_t i = 0; i < bytes->len; i++)
		g_string_append_printf(draft->text,
				       g_ascii_isalnum(bytes->str[i]) ? "%c" : "\\x%02x",
				       (unsigned char)bytes->str[i]);
	g_string_append_c(draft->text, '"');
}

/* One that is likely to match the word. */
static void write_glob(GString *glob, const GString *word)
{
	static const char *const sets[] = {
		"?",	 "?",		"[ab]",	 "[!a]",	"[^b-c]",	 "[a-c]",
		"[]a]",	 "[!]]",	"[a-]",	 "[[:lower:]]", "[![:digit:]A]", "[\\]b]",
		"[c-a]", "[\x80-\xff]", "[*?[]",
	};

	g_string_append(glob, one_in(2) ? "*" : "");
	for (size_t i = 0; i < word->len; i++) {
		if (one_in(8))
			g_string_append(glob, ANY_OF(sets));
		else if (one_in(8))
			g_string_append_c(glob, '*');
		else
			g_string_append_printf(glob, g_ascii_ispunct(word->str[i]) ? "\\%c" : "%c",
					       word->str[i]);
	}
	g_string_append(glob, one_in(2) ? "*" : "");
}

static void add_glob(struct draft *draft)
{
	static const char *const odd[] = {
		"[",  "[",     "]",	"-",   "!",	    "\\",     "[:", ":]",
		"[a", "[=a=]", "[.a.]", "[a-", "[:alpha:]", "[:no:]", "*",  "^",
	};
	const GString *word = ANY_OF(draft->subject->words);
	g_autoptr(GString) glob = g_string_new(NULL);

	write_glob(glob, word);
	draft->is_plain &= word->len <= SHORT_GLOB;
	for (unsigned left = one_in(4) ? 1 + below(4) : 0; left; left--) {
		unsigned place = below(glob->len + 1);

		g_string_insert(glob, place, ANY_OF(odd));
		draft->is_plain = false;
	}
	add_quoted(draft, glob);
}

static void draw_comparison(struct draft *draft)
{
	static const char *const operators[] = {
		" == ", " != ", " < ", " <= ", " > ", " >= ", " & "};

	add_name(draft, true);

	bool is_of_stack = strcmp(draft->text->str, "stack") == 0;
	bool is_of_address = can_have(draft->subject, draft->text->str, field_is_network_address);
	if (one_in(30))
		return;
	if (one_in(4)) {
		g_string_append(draft->text, one_in(3) ? " !~ " : " ~ ");
		add_glob(draft);
		return;
	}
	g_string_append(
		draft->text,
		operators[below(draft->of_strings && !one_in(8) ? 2 : G_N_ELEMENTS(operators))]);
	if (is_of_address && !one_in(4))
		add_address(draft);
	else if (one_in(3) && !is_of_stack)
		add_name(draft, false);
	else if (one_in(3))
		add_quoted(draft, ANY_OF(draft->subject->words));
	else
		add_number(draft);
}

static void add_comparison(struct draft *whole)
{
	for (;;) {
		g_autoptr(GString) text = g_string_new(NULL);
		struct draft draft = {whole->subject, text, true, 0};
		owned(filter) filter = NULL;

		draw_comparison(&draft);
		if (!filter_parse(text->str, whole->subject->layout->plan, &filter, NULL))
			continue;
		g_string_append(whole->text, text->str);
		whole->is_plain &= draft.is_plain;
		whole->of_strings += draft.of_strings > 0;
		return;
	}
}

static void add_formula(struct draft *draft, unsigned comparisons)
{
	g_string_append(draft->text, one_in(4) ? "!" : "");
	if (comparisons == 1) {
		add_comparison(draft);
		return;
	}

	unsigned left = 1 + below(comparisons - 1);
	g_string_append_c(draft->text, '(');
	add_formula(draft, left);
	g_string_append(draft->text, one_in(2) ? " && " : " || ");
	add_formula(draft, comparisons - left);
	g_string_append_c(draft->text, ')');
}

char *subject_filter(const struct subject *subject, bool *is_plain)
{
	struct draft draft = {subject, g_string_new(NULL), !subject->has_many_beginnings, 0};
	unsigned comparisons = one_in(2) ? 1 : 1 + below(one_in(25) ? 64 : FEW_COMPARISONS);

	add_formula(&draft, comparisons);
	*is_plain = draft.is_plain && comparisons <= FEW_COMPARISONS && draft.of_strings <= 1;
	return g_string_free(draft.text, FALSE);
}

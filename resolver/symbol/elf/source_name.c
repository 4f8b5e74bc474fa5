#include "resolver/symbol/elf/source_name.h"

#include <glib.h>
#include <string.h>

#define SPACE "%20"
#define OPERATOR "operator"
#define DEEPEST_IMPL 16

struct source_name {
	GString *text;
	bool is_of_trait;
};

static bool is_name_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

/* The length of a C++ operator's name with brackets that pair with nothing, if one starts here. */
static size_t operator_length(const char *name, const char *at)
{
	static const char *const signs[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
					    "<=",  ">=",  "->",	 "<",	">",  "[]"};

	if (*at != 'o' || !g_str_has_prefix(at, OPERATOR) || (at > name && is_name_byte(at[-1])))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
		if (g_str_has_prefix(at + strlen(OPERATOR), signs[i]))
			return strlen(OPERATOR) + strlen(signs[i]);
	return 0;
}

/* Just past the bracket that closes the one at `at`, or NULL. */
static const char *past_brackets(const char *at, const char *end)
{
	const char *start = at;
	bool is_angle = *at == '<';
	int depth = 0;
	int parentheses = 0; /* in which `<` and `>` can be C++'s comparisons */

	for (; at < end; at += operator_length(start, at) ?: 1) {
		if (!is_angle)
			depth += (*at == '[') - (*at == ']');
		else if (*at == '(' || *at == ')')
			parentheses += *at == '(' ? 1 : -1;
		else if (!parentheses)
			depth += (*at == '<') - (*at == '>' && at[-1] != '-');
		if (!depth)
			return at + 1;
	}
	return NULL;
}

/* The first `word` outside angle brackets, or NULL. */
static const char *find_outside(const char *at, const char *end, const char *word)
{
	while (at && at < end && !g_str_has_prefix(at, word))
		at = *at == '<' ? past_brackets(at, end) : at + 1;
	return at && at < end ? at : NULL;
}

static bool add_path(struct source_name *name, const char *at, const char *end, unsigned depth);

/* Rust's <TYPE>, <TYPE as TRAIT>, <impl TYPE> and <impl TRAIT for TYPE>, without the brackets. */
static bool add_implementer(struct source_name *name, const char *at, const char *end,
			    unsigned depth)
{
	const char *as = find_outside(at, end, SPACE "as" SPACE);

	if (g_str_has_prefix(at, "impl" SPACE)) {
		const char *trait_end = find_outside(at, end, SPACE "for" SPACE);

		name->is_of_trait |= trait_end != NULL;
		at = trait_end ? trait_end + strlen(SPACE "for" SPACE) : at + strlen("impl" SPACE);
	}
	name->is_of_trait |= as != NULL;
	g_string_truncate(name->text, 0);

	/* A slice, a tuple or a reference has no name to call a method by. */
	return depth < DEEPEST_IMPL && (is_name_byte(*at) || *at == '<') &&
	       add_path(name, at, as ?: end, depth + 1);
}

static void drop_suffix(GString *text, const char *suffix)
{
	if (g_str_has_suffix(text->str, suffix))
		g_string_truncate(text, text->len - strlen(suffix));
}

static bool add_path(struct source_name *name, const char *at, const char *end, unsigned depth)
{
	for (const char *start = at; at < end;) {
		bool is_open = *at == '<' || (*at == '[' && at > start && is_name_byte(at[-1]) &&
					      !g_str_has_prefix(at, "[]"));
		const char *next =
			is_open ? past_brackets(at, end) : at + (operator_length(start, at) ?: 1);

		if (!next)
			return false;
		if (!is_open) {
			g_string_append_len(name->text, at, next - at);
		} else if (at == start || g_str_has_prefix(at, "<impl" SPACE)) {
			if (!add_implementer(name, at + 1, next - 1, depth))
				return false;
		} else {
			drop_suffix(name->text, "::");	/* of Rust's f::<T> */
			drop_suffix(name->text, SPACE); /* of C++'s operator<< <T> */
		}
		at = next;
	}
	return true;
}

char *source_name(const char *name, bool *is_of_trait)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct source_name made = {text, false};

	if (!add_path(&made, name, strchr(name, '\0'), 0) || strcmp(text->str, name) == 0)
		return NULL;
	*is_of_trait = made.is_of_trait;
	return g_string_free(g_steal_pointer(&text), FALSE);
}

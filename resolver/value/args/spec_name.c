/*
 * As `perf probe` does, a member's field is named after that member alone. A cast changes no name,
 * and arithmetic is named by its text. Each function here is false where no name suggests itself.
 */
#include "resolver/value/args/spec_name.h"

#include "resolver/value/args/field_name.h"

#include <string.h>

static bool add_name(GString *name, const struct arg_spec *spec);

static bool add_text(GString *name, const char *brackets, const char *text)
{
	g_autofree char *tight = word_as_name(text);

	g_string_append_printf(name, "%c%s%c", brackets[0], tight, brackets[1]);
	return strlen(tight) <= ARGS_MAX_NAME && !strpbrk(tight, "%=\\");
}

static bool add_base(GString *name, const struct arg_spec *spec)
{
	switch (spec->kind) {
	case BASE_CAST:
		return add_name(name, spec->left);
	case BASE_UNARY:
		g_string_append(name, operator_text(spec->op));
		return add_name(name, spec->left);
	case BASE_BINARY:
		return add_text(name, "()", spec->text);
	case BASE_ARGUMENT:
		g_string_append_printf(name, "arg%d", (int)spec->number);
		return true;
	case BASE_COMM:
		g_string_append(name, "comm");
		return true;
	default:
		g_string_append(name, spec->base ?: "");
		return spec->base && !spec->number;
	}
}

static bool add_accessor(GString *name, const struct accessor *accessor)
{
	if (accessor->index)
		return add_text(name, "[]", accessor->index->text);
	if (accessor->kind == ACCESS_INDEX)
		g_string_append_printf(name, "[%" G_GINT64_FORMAT "]", accessor->number);
	else if (accessor->kind == ACCESS_MEMBER)
		g_string_append_printf(name, ".%s", accessor->member);
	return accessor->kind < ACCESS_LOAD;
}

static bool is_named_member(const struct accessor *accessor)
{
	return accessor->member && !g_ascii_isdigit(*accessor->member);
}

static bool add_name(GString *name, const struct arg_spec *spec)
{
	unsigned rest = spec->accessors->len;
	bool needs_parentheses = spec->kind == BASE_UNARY && rest;

	while (rest && !is_named_member(accessor_at(spec, rest - 1)))
		rest--;
	if (rest) {
		g_string_append(name, accessor_at(spec, rest - 1)->member);
	} else {
		g_string_append(name, needs_parentheses ? "(" : "");
		if (!add_base(name, spec))
			return false;
		g_string_append(name, needs_parentheses ? ")" : "");
	}
	for (; rest < spec->accessors->len; rest++)
		if (!add_accessor(name, accessor_at(spec, rest)))
			return false;
	return true;
}

char *arg_spec_default_name(const struct arg_spec *spec, unsigned position)
{
	g_autoptr(GString) name = g_string_new(NULL);

	return add_name(name, spec) ? field_name(name->str) : g_strdup_printf("fetch%u", position);
}

/*
 * A word is `[NAME=]VALUE[:TYPE]`, as in len=skb->len:u32 or +8(%si):string. With `since`, it may
 * have `start.` after the name, as in size=start.$arg1:u64, and on `call` it may have `out.`.
 */
#include "resolver/value/args/word_parse.h"

#include "resolver/value/args/cast_parse.h"
#include "resolver/value/args/field_name.h"
#include "resolver/value/args/spec_name.h"
#include "resolver/value/args/value_parse.h"

#include <string.h>

static bool parse_name(struct spec_parser *parser, char **name)
{
	size_t length = strcspn(parser->next, "=([");

	if (parser->next[length] != '=')
		return true;
	if (!length || !parser->next[length + 1])
		return refuse(parser->error, EINVAL,
			      "args: `%s` lacks a side; write NAME=VALUE without spaces",
			      parser->text);
	if (length > ARGS_MAX_NAME || g_ascii_isdigit(*parser->next) ||
	    strspn(parser->next, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.") != length)
		return spec_expected(parser, "a name of at most 64 letters, digits and _");

	g_autofree char *given = g_strndup(parser->next, length);
	*name = field_name(given);
	parser->next += length + 1;
	return true;
}

static bool check_side(const struct spec_parser *parser, const struct arg_spec *spec)
{
	if (spec->is_named && !spec->is_of_start &&
	    g_ascii_strncasecmp(spec->name, START_PREFIX, strlen(START_PREFIX)) == 0)
		return refuse(
			parser->error, EINVAL,
			"args: `%s` has a name that is kept for the start's fields; rename it, "
			"or write NAME=start.VALUE",
			spec->text);
	return true;
}

static enum start_built_in find_built_in(const struct arg_spec *spec)
{
	static const char *const names[] = {[START_COMM] = "comm",
					    [START_TID] = "tid",
					    [START_CPU] = "cpu",
					    [START_TIME] = "time",
					    [START_STACK] = "stack"};

	if (!spec->is_of_start || spec->kind != BASE_VARIABLE || spec->accessors->len)
		return START_VALUE;
	for (enum start_built_in each = START_COMM; each <= START_STACK; each++)
		if (g_ascii_strcasecmp(spec->base, names[each]) == 0)
			return each;
	return START_VALUE;
}

static bool check_whole(const struct spec_parser *parser, const struct arg_spec *spec)
{
	if (*parser->next)
		return spec_expected(parser, "the end of the field");
	if (arg_spec_is_list(spec) && (spec->is_named || spec->cast.kind))
		return refuse(
			parser->error, EINVAL,
			"args: `%s` is a list of variables; write it without a name or a type",
			spec->text);
	if (arg_spec_is_list(spec) && spec->has_out)
		return refuse(parser->error, EINVAL,
			      "args: `%s` is a list of variables; name each, as in out.*length",
			      spec->text);
	if (spec->built_in && spec->cast.kind)
		return refuse(parser->error, EINVAL,
			      "args: `%s` is built in and takes no type; write it alone, or "
			      "start.%s_ for a variable of that name",
			      spec->text, spec->base);
	if (spec->kind == BASE_COMM && spec->cast.kind &&
	    (spec->cast.kind != CAST_STRING || cast_is_buffer(&spec->cast)))
		return refuse(parser->error, EINVAL, "args: $comm is a string; write it alone");
	return true;
}

static bool is_task(const struct arg_spec *node)
{
	return node->kind == BASE_TASK && node->fact == HIT_FACT_TASK;
}

/* Its `$` can be left out only at the start of a word. */
static bool is_of_site(const struct arg_spec *node)
{
	return !node->left && node->kind != BASE_NUMBER && node->kind != BASE_IMMEDIATE &&
	       !is_task(node) && !node->may_mean_task;
}

/* A word that has nothing of the site in it means the same at all of them. */
static void settle_task(struct arg_spec *spec)
{
	if (spec->kind == BASE_VARIABLE)
		spec->may_mean_task = task_fact_find(spec->base, &spec->fact);
	if ((spec->may_mean_task || spec->kind == BASE_TASK) && spec->fact != HIT_FACT_TASK) {
		spec->may_mean_task = !spec->accessors->len;
	} else if (spec->may_mean_task || arg_spec_any(spec, is_task)) {
		spec->may_mean_task = !arg_spec_any(spec, is_of_site);
		spec->fact = HIT_FACT_TASK;
	}
}

static void adopt_nodes(struct arg_spec *spec)
{
	g_autoptr(GPtrArray) nodes = arg_spec_nodes(spec);

	for (unsigned i = 0; i < nodes->len; i++)
		((struct arg_spec *)nodes->pdata[i])->whole = spec;
}

static char *whole_name(const struct arg_spec *spec, unsigned position)
{
	g_autofree char *name = spec->built_in ? g_ascii_strdown(spec->base, -1)
					       : arg_spec_default_name(spec, position);

	return g_strconcat(spec->is_of_start ? START_PREFIX
			   : spec->has_out   ? OUT_PREFIX
					     : "",
			   name, NULL);
}

/* False only if it is refused. */
static bool parse_out(struct spec_parser *parser, const struct word_syntax *syntax, bool *has_out,
		      char **after_out)
{
	struct spec_parser rest = *parser;

	if (!spec_accept(&rest, OUT_PREFIX))
		return true;

	const char *value = rest.next;
	g_autofree char *name = spec_accept_name(&rest);
	if (!syntax->is_of_call)
		return name ||
		       refuse(parser->error, EINVAL, "args: `%s`: " OUT_NEEDS_CALL, parser->text);
	if (name && syntax->out_members && g_hash_table_contains(syntax->out_members, name) &&
	    g_str_has_prefix(parser->next, OUT_PREFIX))
		return true;
	parser->next = value;
	*has_out = true;
	*after_out = g_steal_pointer(&name);
	return true;
}

static bool is_other_operand(const struct arg_spec *node)
{
	return !node->left && node->kind != BASE_NUMBER && !arg_spec_is_result(node);
}

struct arg_spec *arg_spec_parse(const char *text, unsigned position,
				const struct word_syntax *syntax, GError **error)
{
	struct spec_parser parser = {.text = text, .next = text, .error = error};
	g_autofree char *name = NULL;
	g_autofree char *after_out = NULL;
	bool has_out = false;

	if (!parse_name(&parser, &name) || !parse_out(&parser, syntax, &has_out, &after_out))
		return NULL;

	bool is_of_start = syntax->has_start && spec_accept(&parser, START_PREFIX);
	size_t value_start = parser.next - text;
	owned(arg_spec) spec = spec_parse_value(&parser);
	if (!spec)
		return NULL;

	spec->is_of_start = is_of_start;
	spec->has_out = has_out;
	spec->after_out = g_steal_pointer(&after_out);
	spec->built_in = find_built_in(spec);
	spec->is_named = name;
	spec->name = name ? g_steal_pointer(&name) : whole_name(spec, position);
	g_free(spec->text);
	spec->text = g_strdup(text);
	spec->value = spec->text + value_start;
	spec->value_end = parser.next - text;
	if ((syntax->has_start && !check_side(&parser, spec)) ||
	    (spec_accept(&parser, ":") && !spec_parse_cast(&parser, &spec->cast)) ||
	    !check_whole(&parser, spec))
		return NULL;
	adopt_nodes(spec);
	settle_task(spec);
	spec->is_out = has_out || (syntax->is_of_call && arg_spec_mentions_result(spec) &&
				   arg_spec_any(spec, is_other_operand));
	return g_steal_pointer(&spec);
}

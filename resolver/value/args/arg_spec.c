/*
 * Parses one word of the `args` file. A word is either a C expression, as `perf probe` takes it, or
 * one of the kernel's raw fetch forms:
 *
 *     [NAME=]VARIABLE[->member|.member|[index]]...[:TYPE]     len=skb->len:u32
 *     [NAME=]FETCH[:TYPE]                                     +8(%si):string
 *
 * With `since`, either may have `start.` after the name, as in size=start.$arg1:u64.
 *
 * Both come out as a base (the variable, register or symbol that the word starts from), a list of
 * accessors that lead on from it, and a cast. No name is looked up here, because one word may be
 * bound at many sites, each with variables of its own.
 */
#include "resolver/value/args/arg_spec.h"

#include "arch/common/operand.h"
#include "resolver/value/args/field_name.h"
#include "resolver/value/args/spec_parser.h"

#include <string.h>

#define MAX_ACCESSORS 32
#define MAX_STACK_SLOT 2048

static bool add_accessor(struct spec_parser *parser, struct accessor accessor)
{
	g_array_append_val(parser->spec->accessors, accessor);
	return parser->spec->accessors->len <= MAX_ACCESSORS ||
	       refuse(parser->error, E2BIG, "args: `%.40s...` takes more than %d steps; shorten it",
		      parser->text, MAX_ACCESSORS);
}

static bool parse_members(struct spec_parser *parser)
{
	for (;;) {
		struct accessor accessor = {.kind = ACCESS_MEMBER};

		if (spec_accept(parser, "->") || spec_accept(parser, ".")) {
			accessor.member = spec_accept_name(parser);
			if (!accessor.member)
				return spec_expected(parser, "a member's name");
		} else if (spec_accept(parser, "[")) {
			accessor.kind = ACCESS_INDEX;
			if (!operand_number(&parser->next, &accessor.number) ||
			    !spec_accept(parser, "]"))
				return spec_expected(parser, "a number and then ]");
		} else {
			return true;
		}
		if (!add_accessor(parser, accessor))
			return false;
	}
}

const char *task_fact_name(enum hit_fact fact)
{
	static const char *const names[] = {
		[HIT_FACT_PID] = "pid", [HIT_FACT_PPID] = "ppid",     [HIT_FACT_UID] = "uid",
		[HIT_FACT_GID] = "gid", [HIT_FACT_CGROUP] = "cgroup", [HIT_FACT_TASK] = "task",
	};

	return names[fact];
}

static bool find_task_fact(const char *name, enum hit_fact *fact)
{
	for (enum hit_fact each = HIT_FACT_PID; name && each <= HIT_FACT_TASK; each++) {
		if (g_ascii_strcasecmp(name, task_fact_name(each)) == 0) {
			*fact = each;
			return true;
		}
	}
	return false;
}

static bool parse_variable(struct spec_parser *parser)
{
	struct arg_spec *spec = parser->spec;

	spec->kind = BASE_VARIABLE;
	if (g_ascii_isdigit(*parser->next) || !(spec->base = spec_accept_name(parser)))
		return spec_expected(parser, "a variable, or a raw fetch such as %di or +8(%si)");
	if (!parse_members(parser))
		return false;
	spec->may_mean_task = find_task_fact(spec->base, &spec->fact) &&
			      (spec->fact == HIT_FACT_TASK || !spec->accessors->len);
	return true;
}

static bool accept_task_fact(struct spec_parser *parser)
{
	struct arg_spec *spec = parser->spec;
	struct spec_parser ahead = *parser;
	g_autofree char *name = spec_accept_name(&ahead);

	if (!find_task_fact(name, &spec->fact))
		return false;
	parser->next = ahead.next;
	spec->kind = BASE_TASK;
	spec->base = g_strdup(task_fact_name(spec->fact));
	spec->may_mean_task = true;
	return true;
}

static bool parse_dollar(struct spec_parser *parser)
{
	struct arg_spec *spec = parser->spec;
	unsigned number = 0;

	if (accept_task_fact(parser))
		return parse_members(parser);
	if (spec_accept(parser, "params"))
		spec->kind = BASE_PARAMS;
	else if (spec_accept(parser, "vars"))
		spec->kind = BASE_VARS;
	else if (spec_accept(parser, "retval"))
		spec->kind = BASE_RETVAL;
	else if (spec_accept(parser, "comm"))
		spec->kind = BASE_COMM;
	else if (spec_accept(parser, "stack"))
		spec->kind = spec_accept_count(parser, 0, MAX_STACK_SLOT, &number) ? BASE_STACK_SLOT
										   : BASE_STACK;
	else if (spec_accept(parser, "arg") &&
		 spec_accept_count(parser, 1, ARGS_MAX_ARGUMENT, &number))
		spec->kind = BASE_ARGUMENT;
	else
		return spec_expected(parser,
				     "$params, $vars, $retval, $comm, $pid, $ppid, $uid, $gid, "
				     "$cgroup, $task, $stack, $stackN or $argN");
	spec->number = number;
	return true;
}

static bool parse_at(struct spec_parser *parser)
{
	struct arg_spec *spec = parser->spec;
	size_t length = strspn(parser->next, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.");

	if (*parser->next == '+' || g_ascii_isdigit(*parser->next)) {
		spec->kind = *parser->next == '+' ? BASE_FILE_OFFSET : BASE_ADDRESS;
		return operand_number(&parser->next, &spec->number) ||
		       spec_expected(parser, "a number");
	}
	if (!length)
		return spec_expected(parser, "a symbol or an address");
	spec->kind = BASE_SYMBOL;
	spec->base = g_strndup(parser->next, length);
	parser->next += length;
	return (*parser->next != '+' && *parser->next != '-') ||
	       operand_number(&parser->next, &spec->number) || spec_expected(parser, "an offset");
}

static bool parse_raw_base(struct spec_parser *parser)
{
	struct arg_spec *spec = parser->spec;

	if (spec_accept(parser, "$"))
		return parse_dollar(parser);
	if (spec_accept(parser, "@"))
		return parse_at(parser);
	if (spec_accept(parser, "\\")) {
		spec->kind = BASE_IMMEDIATE;
		return operand_number(&parser->next, &spec->number) ||
		       spec_expected(parser, "a number");
	}
	if (!spec_accept(parser, "%"))
		return spec_expected(parser, "%REGISTER, @SYMBOL, $NAME or \\NUMBER");

	g_autofree char *name = spec_accept_name(parser);
	if (!name)
		return spec_expected(parser, "a register");
	spec->kind = BASE_REGISTER;
	spec->base = g_ascii_strdown(name, -1);
	return true;
}

static bool parse_raw(struct spec_parser *parser, unsigned depth)
{
	bool is_negative = spec_accept(parser, "-");
	struct accessor accessor = {.kind = ACCESS_LOAD};

	if (!is_negative && !spec_accept(parser, "+"))
		return parse_raw_base(parser);
	if (spec_accept(parser, "u"))
		accessor.kind = ACCESS_USER_LOAD;
	if (depth == MAX_ACCESSORS || !g_ascii_isdigit(*parser->next) ||
	    !operand_number(&parser->next, &accessor.number) || !spec_accept(parser, "("))
		return spec_expected(parser, "an offset and then (, at most 32 deep");
	if (is_negative)
		accessor.number = (int64_t)(0 - (uint64_t)accessor.number);
	return parse_raw(parser, depth + 1) &&
	       (spec_accept(parser, ")") || spec_expected(parser, ")")) &&
	       add_accessor(parser, accessor);
}

static bool parse_name(struct spec_parser *parser)
{
	size_t length = strcspn(parser->next, "=");

	if (!parser->next[length])
		return true;
	if (!length || !parser->next[length + 1])
		return refuse(parser->error, EINVAL,
			      "args: `%s` lacks a side; write NAME=VALUE without spaces",
			      parser->spec->text);
	if (length > ARGS_MAX_NAME || g_ascii_isdigit(*parser->next) ||
	    strspn(parser->next, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.") != length)
		return spec_expected(parser, "a name of at most 64 letters, digits and _");

	g_autofree char *name = g_strndup(parser->next, length);
	parser->spec->name = field_name(name);
	parser->spec->is_named = true;
	parser->next += length + 1;
	return true;
}

/* A load can only be the last of its accessors. */
static bool is_raw_fetch(const struct arg_spec *spec)
{
	const GArray *accessors = spec->accessors;

	if (spec->kind != BASE_TASK)
		return spec->kind != BASE_VARIABLE;
	return accessors->len &&
	       g_array_index(accessors, struct accessor, accessors->len - 1).kind >= ACCESS_LOAD;
}

/* As `perf probe` does, a member's field is named after that member alone. */
static char *default_name(const struct arg_spec *spec, unsigned position)
{
	if (spec->kind == BASE_COMM)
		return field_name("comm");
	if (spec->kind == BASE_ARGUMENT && !spec->accessors->len)
		return g_strdup_printf("arg%d", (int)spec->number);
	if (is_raw_fetch(spec) && (!spec->base || spec->accessors->len || spec->number))
		return g_strdup_printf("fetch%u", position);

	g_autoptr(GString) name = g_string_new(spec->base);
	for (unsigned i = 0; i < spec->accessors->len; i++) {
		const struct accessor *accessor =
			&g_array_index(spec->accessors, struct accessor, i);

		if (accessor->kind == ACCESS_INDEX)
			g_string_append_printf(name, "[%" G_GINT64_FORMAT "]", accessor->number);
		else if (g_ascii_isdigit(*accessor->member))
			g_string_append_printf(name, ".%s", accessor->member);
		else
			g_string_assign(name, accessor->member);
	}
	return field_name(name->str);
}

static char *whole_name(const struct arg_spec *spec, unsigned position)
{
	g_autofree char *name =
		spec->built_in ? g_ascii_strdown(spec->base, -1) : default_name(spec, position);

	return g_strconcat(spec->is_of_start ? START_PREFIX : "", name, NULL);
}

static bool parse_side(struct spec_parser *parser)
{
	struct arg_spec *spec = parser->spec;

	spec->is_of_start = spec_accept(parser, START_PREFIX);
	if (spec->is_named && !spec->is_of_start &&
	    g_ascii_strncasecmp(spec->name, START_PREFIX, strlen(START_PREFIX)) == 0)
		return refuse(
			parser->error, EINVAL,
			"args: `%s` has a name that is kept for the start's fields; rename it, "
			"or write NAME=start.VALUE",
			spec->text);
	return true;
}

static bool parse_value(struct spec_parser *parser)
{
	parser->spec->value = parser->next;
	return *parser->next && strchr("%@$\\+-", *parser->next) ? parse_raw(parser, 0)
								 : parse_variable(parser);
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

static bool check_whole(const struct spec_parser *parser)
{
	const struct arg_spec *spec = parser->spec;

	if (*parser->next)
		return spec_expected(parser, "the end of the field");
	if (arg_spec_is_list(spec) && (spec->is_named || spec->accessors->len || spec->cast.kind))
		return refuse(
			parser->error, EINVAL,
			"args: `%s` is a list of variables; write it without a name or a type",
			spec->text);
	if (find_built_in(spec) && spec->cast.kind)
		return refuse(parser->error, EINVAL,
			      "args: `%s` is built in and takes no type; write it alone, or "
			      "start.%s_ for a variable of that name",
			      spec->text, spec->base);
	if (spec->kind == BASE_COMM &&
	    (spec->accessors->len || (spec->cast.kind && spec->cast.kind != CAST_STRING)))
		return refuse(parser->error, EINVAL, "args: $comm is a string; write it alone");
	if (spec->kind == BASE_TASK && spec->fact != HIT_FACT_TASK && spec->accessors->len)
		return refuse(parser->error, EINVAL,
			      "args: `%s`: $%s is no pointer; write it alone, or start from $task",
			      spec->text, spec->base);
	return true;
}

static void accessor_clear(struct accessor *accessor)
{
	g_free(accessor->member);
}

static struct arg_spec *arg_spec_new(void)
{
	struct arg_spec *spec = g_new0(struct arg_spec, 1);

	spec->accessors = g_array_new(FALSE, FALSE, sizeof(struct accessor));
	g_array_set_clear_func(spec->accessors, (GDestroyNotify)accessor_clear);
	return spec;
}

struct arg_spec *spec_parse_length(struct spec_parser *parser)
{
	owned(arg_spec) length = arg_spec_new();
	struct spec_parser inner = {length, parser->text, parser->next, parser->error};

	if (!parse_value(&inner))
		return NULL;
	if (arg_spec_is_list(length) || length->kind == BASE_COMM) {
		spec_expected(parser, "a length from 1 up, or a value that has it");
		return NULL;
	}
	length->value = length->text = g_strndup(parser->next, inner.next - parser->next);
	length->name = default_name(length, 1);
	parser->next = inner.next;
	return g_steal_pointer(&length);
}

struct arg_spec *arg_spec_parse(const char *text, unsigned position, bool has_start, GError **error)
{
	owned(arg_spec) spec = arg_spec_new();

	spec->text = g_strdup(text);

	struct spec_parser parser = {spec, spec->text, spec->text, error};
	if (!parse_name(&parser) || (has_start && !parse_side(&parser)) || !parse_value(&parser) ||
	    (spec_accept(&parser, ":") && !spec_parse_cast(&parser, &spec->cast)) ||
	    !check_whole(&parser))
		return NULL;
	spec->built_in = find_built_in(spec);
	if (!spec->name)
		spec->name = whole_name(spec, position);
	return g_steal_pointer(&spec);
}

void arg_spec_free(struct arg_spec *spec)
{
	g_free(spec->text);
	g_free(spec->name);
	g_free(spec->base);
	g_array_unref(spec->accessors);
	cast_clear(&spec->cast);
	g_clear_error(&spec->problem);
	g_free(spec);
}

void arg_spec_failed(struct arg_spec *spec, GError *problem)
{
	if (spec->problem)
		g_error_free(problem);
	else
		spec->problem = problem;
}

bool arg_spec_needs_type(const struct arg_spec *spec)
{
	return spec->accessors->len &&
	       g_array_index(spec->accessors, struct accessor, 0).kind < ACCESS_LOAD;
}

bool arg_spec_names_memory(const struct arg_spec *spec)
{
	if (!cast_reads_memory(&spec->cast) || !is_raw_fetch(spec))
		return false;
	return spec->accessors->len || spec->kind == BASE_SYMBOL || spec->kind == BASE_ADDRESS ||
	       spec->kind == BASE_FILE_OFFSET;
}

bool arg_spec_is_result(const struct arg_spec *spec)
{
	return spec->kind == BASE_RETVAL ||
	       (spec->kind == BASE_VARIABLE && strcmp(spec->base, "ret") == 0);
}

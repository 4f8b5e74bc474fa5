/* Splits the text of an `args` file into words, and keeps what the sites bound so far have had. */
#include "resolver/value/args/args.h"

#include "resolver/value/args/field_name.h"
#include "resolver/value/args/split.h"
#include "resolver/value/args/word_parse.h"

#include <string.h>

#define MAX_NAMES_SHOWN 60

static char *path_name(const struct arg_spec *spec)
{
	g_autofree char *path = g_strndup(spec->text, spec->value_end);
	g_autofree char *tight = word_as_name(path);

	return can_name_field(tight) ? g_steal_pointer(&tight) : field_name(tight);
}

/* `a->x b->x` would give two fields one name, so each is then named by its whole path. */
static bool settle_names(GPtrArray *specs, GError **error)
{
	bool clashes[ARGS_MAX_SPECS] = {false};

	for (unsigned i = 0; i < specs->len; i++)
		for (unsigned j = 0; j < i; j++) {
			const struct arg_spec *one = specs->pdata[i];
			const struct arg_spec *other = specs->pdata[j];

			if (arg_spec_is_list(one) || arg_spec_is_list(other) ||
			    strcmp(one->name, other->name) != 0)
				continue;
			if (one->is_named && other->is_named)
				return refuse(error, EINVAL,
					      "args: two fields are named %s; rename one of them",
					      one->name);
			clashes[i] = clashes[j] = true;
		}
	for (unsigned i = 0; i < specs->len; i++) {
		struct arg_spec *spec = specs->pdata[i];

		if (clashes[i] && !spec->is_named && arg_spec_needs_type(spec)) {
			g_free(spec->name);
			spec->name = path_name(spec);
		}
		if (clashes[i] && !spec->is_named && spec->is_out && !spec->has_out) {
			g_autofree char *own = spec->name;

			spec->name = g_strconcat(OUT_PREFIX, own, NULL);
		}
	}
	return true;
}

static gboolean has_text(const struct arg_spec *spec, const char *text)
{
	return strcmp(spec->text, text) == 0;
}

static bool parse_specs(GPtrArray *specs, const char *text, const struct word_syntax *syntax,
			GError **error)
{
	if (strnlen(text, ARGS_MAX_BYTES + 1) > ARGS_MAX_BYTES)
		return refuse(error, E2BIG, "args is over %d bytes long; shorten it",
			      ARGS_MAX_BYTES);

	g_autofree char *spaced = with_single_spaces(text);
	g_auto(GStrv) words = split_words(spaced, " ");
	for (char **word = words; *word; word++) {
		if (g_ptr_array_find_with_equal_func(specs, *word, (GEqualFunc)has_text, NULL))
			continue;
		if (specs->len == ARGS_MAX_SPECS)
			return refuse(error, E2BIG, "args has over %d fields; use a second probe",
				      ARGS_MAX_SPECS);

		struct arg_spec *spec = arg_spec_parse(*word, specs->len + 1, syntax, error);
		if (!spec)
			return false;
		g_ptr_array_add(specs, spec);
	}
	return true;
}

static bool is_of_side(const struct args *args, const struct arg_spec *spec)
{
	return spec->is_of_start == (args->side == SPAN_START);
}

static bool check_one_stack(const GPtrArray *specs, GError **error)
{
	const struct arg_spec *first = NULL;

	for (unsigned i = 0; i < specs->len; i++) {
		const struct arg_spec *spec = specs->pdata[i];

		if (spec->built_in != START_STACK)
			continue;
		if (first)
			return refuse(error, EINVAL, "args: `%s` repeats `%s`; drop one of them",
				      spec->text, first->text);
		first = spec;
	}
	return true;
}

static char *joined_text(const GPtrArray *specs)
{
	GString *text = g_string_new(NULL);

	for (unsigned i = 0; i < specs->len; i++)
		g_string_append_printf(text, "%s%s", i ? " " : "",
				       ((const struct arg_spec *)specs->pdata[i])->text);
	return g_string_free(text, FALSE);
}

/* Whether `$pid` is named `pid` depends on the site, as does whether a variable is one field. */
static gboolean has_name(const struct arg_spec *spec, const char *name)
{
	bool is_variable = spec->kind == BASE_VARIABLE && !spec->built_in && !spec->cast.kind &&
			   strcmp(spec->text, name) == 0;

	return !arg_spec_is_list(spec) && (spec->kind != BASE_TASK || spec->is_named) &&
	       !is_variable && strcmp(spec->name, name) == 0;
}

/* Adds those that do not just name one of the shown words' fields. */
static bool add_hidden(GPtrArray *specs, const char *text, const struct word_syntax *syntax,
		       GError **error)
{
	g_autoptr(GPtrArray) hidden = g_ptr_array_new_with_free_func((GDestroyNotify)arg_spec_free);

	if (!parse_specs(hidden, text, syntax, error))
		return false;
	while (hidden->len) {
		owned(arg_spec) spec = g_ptr_array_steal_index(hidden, 0);
		g_autofree char *name = word_as_name(spec->text);

		if (arg_spec_is_list(spec) || !can_name_field(name))
			return refuse(error, EINVAL,
				      "args: `%s` cannot be a field's name; record it in args as "
				      "NAME=VALUE, and use that name",
				      spec->text);
		if (g_ptr_array_find_with_equal_func(specs, name, (GEqualFunc)has_name, NULL))
			continue;
		g_free(spec->name);
		spec->name = g_steal_pointer(&name);
		spec->is_hidden = true;
		g_ptr_array_add(specs, g_steal_pointer(&spec));
	}
	return true;
}

static void drop_other_side(struct args *args)
{
	for (unsigned i = args->specs->len; i--;) {
		const struct arg_spec *spec = args->specs->pdata[i];

		if (is_of_side(args, spec))
			continue;
		if (spec->is_of_start && spec->is_named)
			g_ptr_array_add(args->start_names, g_strdup(spec->name));
		g_ptr_array_remove_index(args->specs, i);
	}
}

/* Each side of a span reads all words, so that both settle on the same names. */
static struct args *parse_words(const struct wanted_fields *wanted,
				const struct word_syntax *syntax, GError **error)
{
	owned(args) args = g_new0(struct args, 1);

	args->side = wanted->side;
	args->specs = g_ptr_array_new_with_free_func((GDestroyNotify)arg_spec_free);
	args->start_names = g_ptr_array_new_with_free_func(g_free);
	args->names = g_ptr_array_new_with_free_func(g_free);
	args->saved = g_array_new(FALSE, FALSE, sizeof(struct saved_bits));
	args->functions =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	if (!parse_specs(args->specs, wanted->args ?: "", syntax, error) ||
	    !settle_names(args->specs, error) || !check_one_stack(args->specs, error))
		return NULL;
	args->text = joined_text(args->specs);
	args->wants_defaults = !args->specs->len && args->side != SPAN_START;
	if (!add_hidden(args->specs, wanted->hidden ?: "", syntax, error))
		return NULL;
	drop_other_side(args);
	for (unsigned i = 0; i < args->specs->len; i++)
		args->has_out |= ((const struct arg_spec *)args->specs->pdata[i])->is_out;
	return g_steal_pointer(&args);
}

struct args *args_parse(const struct wanted_fields *wanted, GError **error)
{
	return parse_words(wanted, &(struct word_syntax){.has_start = wanted->side != SPAN_NONE},
			   error);
}

struct args *args_parse_of_call(const struct wanted_fields *wanted, GHashTable *out_members,
				GError **error)
{
	return parse_words(
		wanted, &(struct word_syntax){wanted->side != SPAN_NONE, true, out_members}, error);
}

void args_free(struct args *args)
{
	g_ptr_array_unref(args->specs);
	g_ptr_array_unref(args->start_names);
	g_ptr_array_unref(args->names);
	g_array_unref(args->saved);
	g_hash_table_unref(args->functions);
	g_free(args->text);
	g_free(args->defaults);
	g_free(args);
}

void args_saw_name(struct args *args, const char *variable)
{
	if (args->names->len < MAX_NAMES_SHOWN &&
	    !g_ptr_array_find_with_equal_func(args->names, variable, g_str_equal, NULL))
		g_ptr_array_add(args->names, g_strdup(variable));
}

void args_saw_defaults(struct args *args, const GPtrArray *variables, const char *otherwise)
{
	g_autoptr(GString) text = g_string_new(NULL);
	bool can_be_typed = variables->len <= ARGS_MAX_SPECS - 1;

	for (unsigned i = 0; i < variables->len; i++) {
		g_autofree char *name = field_name(variables->pdata[i]);

		can_be_typed &= !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
		g_string_append_printf(text, "%s%s", i ? " " : "", name);
	}

	bool agrees = can_be_typed && (!args->defaults || strcmp(args->defaults, text->str) == 0);
	g_free(args->defaults);
	args->defaults = g_strdup(agrees ? text->str : otherwise);
}

/* Splits the text of an `args` file into words, and keeps what the sites bound so far have had. */
#include "resolver/value/args/args.h"

#include "resolver/value/args/field_name.h"

#include <string.h>

#define MAX_NAMES_SHOWN 60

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

		if (clashes[i] && !spec->is_named && spec->kind == BASE_VARIABLE &&
		    spec->accessors->len) {
			g_autofree char *path = g_strdup(spec->text);

			if (spec->cast.kind)
				*strrchr(path, ':') = '\0';
			g_free(spec->name);
			spec->name = field_name(path);
		}
	}
	return true;
}

static gboolean has_text(const struct arg_spec *spec, const char *text)
{
	return strcmp(spec->text, text) == 0;
}

static bool parse_specs(GPtrArray *specs, const char *text, GError **error)
{
	if (strnlen(text, ARGS_MAX_BYTES + 1) > ARGS_MAX_BYTES)
		return refuse(error, E2BIG, "args is over %d bytes long; shorten it",
			      ARGS_MAX_BYTES);

	g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n\v\f", -1);
	for (char **word = words; *word; word++) {
		if (!**word ||
		    g_ptr_array_find_with_equal_func(specs, *word, (GEqualFunc)has_text, NULL))
			continue;
		if (specs->len == ARGS_MAX_SPECS)
			return refuse(error, E2BIG, "args has over %d fields; use a second probe",
				      ARGS_MAX_SPECS);

		struct arg_spec *spec = arg_spec_parse(*word, specs->len + 1, error);
		if (!spec)
			return false;
		g_ptr_array_add(specs, spec);
	}
	return settle_names(specs, error);
}

struct args *args_parse(const char *text, GError **error)
{
	owned(args) args = g_new0(struct args, 1);

	args->specs = g_ptr_array_new_with_free_func((GDestroyNotify)arg_spec_free);
	args->names = g_ptr_array_new_with_free_func(g_free);
	args->functions =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	return parse_specs(args->specs, text ?: "", error) ? g_steal_pointer(&args) : NULL;
}

void args_free(struct args *args)
{
	g_ptr_array_unref(args->specs);
	g_ptr_array_unref(args->names);
	g_hash_table_unref(args->functions);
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

#include "resolver/value/args.h"

#include <string.h>

#define MAX_NAMES_SHOWN 60

bool name_is_built_in(const char *name)
{
	static const char *const names[] = {"time",	"cpu",	    "comm",  "tid",
					    "function", "point",    "probe", "stack",
					    "ret",	"duration", NULL};

	return g_strv_contains(names, name);
}

char *field_name(const char *variable)
{
	GString *name = g_string_new(NULL);

	for (const char *byte = variable; *byte; byte++)
		if (g_ascii_isgraph(*byte) && !strchr("\"'\\=%", *byte))
			g_string_append_c(name, *byte);
		else
			g_string_append_printf(name, "%%%02X", (unsigned char)*byte);
	if (name_is_built_in(variable) || !*variable)
		g_string_append_c(name, '_');
	return g_string_free(name, FALSE);
}

bool word_means(const char *word, const char *variable)
{
	size_t length = strlen(variable);

	return strncmp(word, variable, length) == 0 &&
	       (!word[length] || (strcmp(word + length, "_") == 0 && name_is_built_in(variable)));
}

/* `a->x b->x` would give two fields one name, so each is then named by its whole path. */
static bool settle_names(GPtrArray *items, GError **error)
{
	bool clashes[ARGS_MAX_ITEMS] = {false};

	for (unsigned i = 0; i < items->len; i++)
		for (unsigned j = 0; j < i; j++) {
			const struct item *one = items->pdata[i];
			const struct item *other = items->pdata[j];

			if (item_is_list(one) || item_is_list(other) ||
			    strcmp(one->name, other->name) != 0)
				continue;
			if (one->is_named && other->is_named)
				return refuse(error, EINVAL,
					      "args: two fields are named %s; rename one of them",
					      one->name);
			clashes[i] = clashes[j] = true;
		}
	for (unsigned i = 0; i < items->len; i++) {
		struct item *item = items->pdata[i];

		if (clashes[i] && !item->is_named && item->kind == ROOT_VARIABLE &&
		    item->steps->len) {
			g_autofree char *path = g_strdup(item->text);

			if (item->cast.kind)
				*strrchr(path, ':') = '\0';
			g_free(item->name);
			item->name = field_name(path);
		}
	}
	return true;
}

static gboolean has_text(const struct item *item, const char *text)
{
	return strcmp(item->text, text) == 0;
}

static bool parse_items(GPtrArray *items, const char *text, GError **error)
{
	if (strnlen(text, ARGS_MAX_BYTES + 1) > ARGS_MAX_BYTES)
		return refuse(error, E2BIG, "args is over %d bytes long; shorten it",
			      ARGS_MAX_BYTES);

	g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n\v\f", -1);
	for (char **word = words; *word; word++) {
		if (!**word ||
		    g_ptr_array_find_with_equal_func(items, *word, (GEqualFunc)has_text, NULL))
			continue;
		if (items->len == ARGS_MAX_ITEMS)
			return refuse(error, E2BIG, "args has over %d fields; use a second probe",
				      ARGS_MAX_ITEMS);

		struct item *item = item_parse(*word, items->len + 1, error);
		if (!item)
			return false;
		g_ptr_array_add(items, item);
	}
	return settle_names(items, error);
}

struct args *args_parse(const char *text, GError **error)
{
	owned(args) args = g_new0(struct args, 1);

	args->items = g_ptr_array_new_with_free_func((GDestroyNotify)item_free);
	args->names = g_ptr_array_new_with_free_func(g_free);
	args->functions =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	return parse_items(args->items, text ?: "", error) ? g_steal_pointer(&args) : NULL;
}

void args_free(struct args *args)
{
	g_ptr_array_unref(args->items);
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
	bool can_be_typed = variables->len <= ARGS_MAX_ITEMS - 1;

	for (unsigned i = 0; i < variables->len; i++) {
		g_autofree char *name = field_name(variables->pdata[i]);

		can_be_typed &= !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
		g_string_append_printf(text, "%s%s", i ? " " : "", name);
	}

	bool agrees = can_be_typed && (!args->defaults || strcmp(args->defaults, text->str) == 0);
	g_free(args->defaults);
	args->defaults = g_strdup(agrees ? text->str : otherwise);
}

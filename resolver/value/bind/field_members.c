#include "resolver/value/bind/field_members.h"

#include "resolver/value/bind/access.h"

#include <string.h>

GHashTable *field_values_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void field_values_add(GHashTable *values, const char *name, const struct value *value)
{
	g_hash_table_insert(values, g_strdup(name), g_memdup2(value, sizeof(*value)));
}

static bool is_dotted_name(const struct arg_spec *spec)
{
	return !strpbrk(spec->text, ">[(:");
}

static void follow_members(struct value *value, const char *path, GError **error)
{
	g_auto(GStrv) members = g_strsplit(path, ".", -1);

	for (char **member = members; *member; member++)
		if (!value_access(value,
				  &(struct accessor){.kind = ACCESS_MEMBER, .member = *member},
				  error))
			return;
}

bool field_values_find_member(GHashTable *values, const struct arg_spec *spec, struct value *value,
			      GError **error)
{
	g_autofree char *name = g_strdup(spec->name);
	const struct value *same = g_hash_table_lookup(values, name);

	if (same) {
		*value = *same;
		return true;
	}
	for (char *dot; is_dotted_name(spec) && (dot = strrchr(name, '.'));) {
		*dot = '\0';

		const struct value *outer = g_hash_table_lookup(values, name);
		if (outer) {
			*value = *outer;
			follow_members(value, spec->name + strlen(name) + 1, error);
			return true;
		}
	}
	return false;
}

bool goes_on_from_given_name(const struct args *args, const struct arg_spec *spec)
{
	for (unsigned i = 0; is_dotted_name(spec) && i < args->specs->len; i++) {
		const struct arg_spec *other = args->specs->pdata[i];

		if (other->is_named && g_str_has_prefix(spec->name, other->name) &&
		    spec->name[strlen(other->name)] == '.')
			return true;
	}
	return false;
}

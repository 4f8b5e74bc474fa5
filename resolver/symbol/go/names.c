/*
 * Where Go passes arguments in registers, its assembly still takes them on the stack, by the
 * convention ABI0, and a function has a wrapper for callers of the other kind. The table has both
 * under one name. The symbol table adds ".abi0" to one, which says where its arguments are.
 */
#include "resolver/symbol/go/names.h"

#include "resolver/symbol/go/body.h"

#define MIDDLE_DOT "\xc2\xb7"

/* From each name to a function of it that is no wrapper. */
static GHashTable *wrapped_by_name(const struct go_table *table)
{
	GHashTable *wrapped = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < table->functions->len; i++) {
		struct go_function *function = go_table_function(table, i);

		/* In Go 1.18 to 1.20 all instances of a generic function have one name. */
		if (!function->is_wrapper && !strstr(function->name, "[...]"))
			g_hash_table_insert(wrapped, (char *)function->name, function);
	}
	return wrapped;
}

static bool has_two_conventions(const struct go_table *table, GHashTable *wrapped)
{
	for (size_t i = 0; i < table->functions->len; i++)
		if (go_table_function(table, i)->is_wrapper &&
		    g_hash_table_contains(wrapped, go_table_function(table, i)->name))
			return true;
	return false;
}

/* Assembly gets a map of its arguments only if it is of ABI0, and is declared in Go. */
static bool is_abi0_assembly(const struct go_function *function)
{
	return function->is_assembly && function->has_argument_map;
}

static bool inlines_namesake(struct go_table *table, struct go_body *body,
			     const struct go_function *function)
{
	return body && function->inlined_calls && !strstr(function->name, "[...]") &&
	       go_body_read(body, table, function) && body->calls->len &&
	       g_strcmp0(go_body_call(body, 0)->name, function->name) == 0;
}

static bool is_abi0(struct go_table *table, struct go_body *body, GHashTable *wrapped,
		    const struct go_function *function)
{
	if (!function->is_wrapper)
		return is_abi0_assembly(function);

	const struct go_function *target = g_hash_table_lookup(wrapped, function->name);
	return target ? !is_abi0_assembly(target) : inlines_namesake(table, body, function);
}

void symbols_add_go(struct symbols *symbols, struct go_table *table)
{
	g_autoptr(GHashTable) wrapped = wrapped_by_name(table);
	g_autoptr(GString) name = g_string_new(NULL);
	owned(go_body) body = go_body_new(table);
	bool has_suffixes = has_two_conventions(table, wrapped);

	for (size_t i = 0; i < table->functions->len; i++) {
		const struct go_function *function = go_table_function(table, i);

		if (!*function->name || *function->name == '.' || !function->size)
			continue;
		g_string_assign(name, function->name);
		g_string_replace(name, MIDDLE_DOT, ".", 0);
		if (has_suffixes && is_abi0(table, body, wrapped, function))
			g_string_append(name, ".abi0");
		symbols_add(symbols, name->str, function->address)->size = function->size;
	}
	symbols->go_start = go_module_word(&table->module, MODULE_FIRST_ADDRESS);
	symbols->go_end = go_module_word(&table->module, MODULE_LAST_ADDRESS);
}

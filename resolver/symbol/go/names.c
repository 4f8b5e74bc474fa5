/*
 * Go passes arguments in registers, but its assembly takes them on the stack, by the convention
 * ABI0, so a function can have a wrapper for callers of the other kind. The table has both under
 * one name, and a probe on both would count a call twice. The symbol table adds ".abi0" to one.
 */
#include "resolver/symbol/go/names.h"

#include "resolver/symbol/go/body.h"

#define MIDDLE_DOT "\xc2\xb7"

/* The function that a wrapper leads to may have been inlined in it, and be nowhere else. */
static bool inlines_namesake(struct go_table *table, struct go_body *body,
			     const struct go_function *function)
{
	return body && function->is_wrapper && function->inlined_calls &&
	       go_body_read(body, table, function) && body->calls->len &&
	       g_strcmp0(go_body_call(body, 0)->name, function->name) == 0;
}

/* A set of struct go_function. */
static GHashTable *find_abi0(struct go_table *table)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTable *abi0 = g_hash_table_new(NULL, NULL);
	owned(go_body) body = go_body_new(table);

	for (size_t i = 0; i < table->functions->len; i++) {
		struct go_function *function = go_table_function(table, i);
		struct go_function *other = g_hash_table_lookup(by_name, function->name);

		if (strstr(function->name, GO_ELIDED_TYPES))
			continue;
		if (other && (other->is_wrapper || function->is_wrapper)) {
			struct go_function *wrapper = function->is_wrapper ? function : other;
			struct go_function *wrapped = function->is_wrapper ? other : function;

			g_hash_table_add(abi0, wrapped->is_assembly ? wrapped : wrapper);
		} else if (inlines_namesake(table, body, function)) {
			g_hash_table_add(abi0, function);
		}
		g_hash_table_insert(by_name, (char *)function->name, function);
	}
	return abi0;
}

void symbols_add_go(struct symbols *symbols, struct go_table *table)
{
	g_autoptr(GHashTable) abi0 = find_abi0(table);
	g_autoptr(GString) name = g_string_new(NULL);

	for (size_t i = 0; i < table->functions->len; i++) {
		const struct go_function *function = go_table_function(table, i);

		if (!*function->name || *function->name == '.' || !function->size)
			continue;
		g_string_assign(name, function->name);
		g_string_replace(name, MIDDLE_DOT, ".", 0);
		if (g_hash_table_contains(abi0, function))
			g_string_append(name, ".abi0");
		symbols_add(symbols, name->str, function->address)->size = function->size;
	}
	symbols->go_start = go_module_word(&table->module, MODULE_FIRST_ADDRESS);
	symbols->go_end = go_module_word(&table->module, MODULE_LAST_ADDRESS);
}

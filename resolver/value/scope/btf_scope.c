/*
 * BTF gives the names and types of a kernel function's parameters, but no addresses: a function can
 * be found only by its name. So BTF is not used where the name is shared, where the compiler
 * changed the signature, or in an inlined copy. The locations are left to the calling convention.
 */
#include "resolver/value/scope/btf_scope.h"

#include "resolver/value/type/btf_type.h"

#include <bpf/btf.h>
#include <string.h>

/*
 * Maps each function's name to its id, or to 0 where two share it. A module's BTF continues the
 * kernel's, whose functions are not the module's. With `only`, the rest is passed over.
 */
static GHashTable *index_functions(const struct btf *btf, const char *only)
{
	GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);
	const struct btf *base = btf__base_btf(btf);

	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name =
			btf_is_func(type) ? btf__name_by_offset(btf, type->name_off) : NULL;

		if (name && (!only || strcmp(name, only) == 0))
			g_hash_table_insert(
				ids, (char *)name,
				GUINT_TO_POINTER(g_hash_table_contains(ids, name) ? 0 : id));
	}
	return ids;
}

/* One search is cheaper than an index, so that is made only for a plan of many sites. */
static uint32_t find_function(const struct btf *btf, const char *name, struct args *args)
{
	g_autoptr(GHashTable) ids = NULL;

	if (args && g_hash_table_lookup(args->functions, btf)) {
		ids = g_hash_table_ref(g_hash_table_lookup(args->functions, btf));
	} else if (args && ++args->function_searches > 2) {
		ids = index_functions(btf, NULL);
		g_hash_table_insert(args->functions, (struct btf *)btf, g_hash_table_ref(ids));
	} else {
		ids = index_functions(btf, name);
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(ids, name));
}

bool btf_scope_fill(struct variable_scope *scope, struct args *args)
{
	const struct pc_context *context = scope->frame.context;

	if (context->signature_changed || context->name_is_shared ||
	    context->pc_kind == PC_INLINED_ENTRY)
		return false;

	g_autofree char *name = g_strndup(context->symbol, strcspn(context->symbol, "."));
	struct type function =
		type_resolve(btf_type(context, find_function(context->btf, name, args)));
	if (function.kind != TYPE_FUNCTION)
		return false;

	g_autoptr(GArray) parameters = type_members(&function);
	for (unsigned i = 0; i < parameters->len; i++) {
		const struct member *parameter = &g_array_index(parameters, struct member, i);

		if (parameter->type.kind == TYPE_VOID)
			scope->is_variadic = true;
		else
			scope_add(scope, scope->parameters,
				  parameter->name
					  ?: arena_printf(scope->frame.arena, "arg%u", i + 1),
				  parameter->type);
	}
	if (type_resolve(type_next(&function)).kind != TYPE_VOID)
		scope_add(scope, scope->results, NULL, type_next(&function));
	return true;
}

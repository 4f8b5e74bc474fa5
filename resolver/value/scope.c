#include "resolver/value/scope.h"

#include <string.h>

#define UNTYPED_ARGUMENTS 6

void scope_add(struct scope *scope, GArray *variables, const char *name, struct type type)
{
	struct variable variable = {
		.name = name,
		.value = {.type = type,
			  .location = location_unknown(
				  scope->frame.pool, "only the debug file says where it is here")}};

	g_array_append_val(variables, variable);
}

static void add_raw(struct scope *scope, GArray *variables, const char *name,
		    struct location location)
{
	struct variable variable = {.name = name,
				    .value = value_raw(scope->frame.context, location)};

	g_array_append_val(variables, variable);
}

static void fill_untyped(struct scope *scope)
{
	if (!scope->results->len)
		add_raw(scope, scope->results, NULL, convention_result(scope));
	if (scope->frame.context->pc_kind != PC_ENTRY)
		return;
	for (unsigned i = 1; i <= UNTYPED_ARGUMENTS; i++)
		add_raw(scope, scope->parameters, pool_printf(scope->frame.pool, "arg%u", i),
			convention_argument(scope, i));
}

/* Marks the buffers, and tells apart the parameters of a pack, which share a name. */
static void review_parameters(struct scope *scope)
{
	struct variable *parameters = (struct variable *)scope->parameters->data;

	for (unsigned i = 1; i < scope->parameters->len; i++) {
		parameters[i - 1].value.is_buffer = type_resolve(parameters[i].value.type).is_size;
		if (parameters[i].name && scope_find(scope, parameters[i].name) != &parameters[i])
			parameters[i].name =
				pool_printf(scope->frame.pool, "%s_%u", parameters[i].name, i + 1);
	}
}

void scope_open(struct scope *scope, const struct pc_context *context, struct args *args)
{
	*scope = (struct scope){
		.frame = frame_at(context, pool_new()),
		.parameters = g_array_new(FALSE, FALSE, sizeof(struct variable)),
		.locals = g_array_new(FALSE, FALSE, sizeof(struct variable)),
		.results = g_array_new(FALSE, FALSE, sizeof(struct variable)),
	};
	if (context->operands) {
		marker_scope_fill(scope);
		return;
	}
	if (context->function)
		dwarf_scope_fill(scope);
	else if (context->btf && context->symbol)
		scope->has_types = btf_scope_fill(scope, args);
	if (scope->has_types) {
		convention_apply(scope);
		scope_adapt(scope);
	}
	if (context->in_kernel && context->symbol && context->pc_kind == PC_ENTRY)
		syscall_scope_fill(scope);
	if (!scope->has_types)
		fill_untyped(scope);
	review_parameters(scope);
}

void scope_close(struct scope *scope)
{
	g_array_unref(scope->parameters);
	g_array_unref(scope->locals);
	g_array_unref(scope->results);
	pool_free(scope->frame.pool);
}

static const struct variable *find_in(const GArray *variables, const char *word)
{
	for (unsigned i = 0; i < variables->len; i++) {
		const struct variable *variable = &g_array_index(variables, struct variable, i);

		if (variable->name && word_means(word, variable->name))
			return variable;
	}
	return NULL;
}

const struct variable *scope_find(const struct scope *scope, const char *word)
{
	return find_in(scope->locals, word) ?: find_in(scope->parameters, word);
}

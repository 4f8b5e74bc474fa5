/*
 * Collects the variables of a site. Names and types come from the first of these that it has: an
 * SDT note, DWARF, BTF. The calling convention then supplies or corrects the locations at an entry
 * or a return. With no types at all, there are still arg1 to arg6 and the result, as plain words.
 */
#include "resolver/value/bind/variables.h"

#include "resolver/value/abi/abi.h"
#include "resolver/value/abi/convention.h"
#include "resolver/value/abi/syscall.h"
#include "resolver/value/scope/btf_scope.h"
#include "resolver/value/scope/declaration.h"
#include "resolver/value/scope/dwarf_scope.h"
#include "resolver/value/scope/sdt_scope.h"
#include "resolver/value/scope/thunk.h"

#define UNTYPED_ARGUMENTS 6

static void add_raw(struct variable_scope *scope, GArray *variables, const char *name,
		    struct location location)
{
	struct variable variable = {.name = name,
				    .value = value_raw(scope->frame.context, location)};

	g_array_append_val(variables, variable);
}

static void fill_untyped(struct variable_scope *scope)
{
	if (!scope->results->len)
		add_raw(scope, scope->results, NULL, convention_result(scope));
	if (scope->frame.context->pc_kind != PC_ENTRY)
		return;
	for (unsigned i = 1; i <= UNTYPED_ARGUMENTS; i++)
		add_raw(scope, scope->parameters, arena_printf(scope->frame.arena, "arg%u", i),
			convention_argument(scope, i));
}

/* Marks the buffers, and tells apart the parameters of a pack, which share a name. */
static void review_parameters(struct variable_scope *scope)
{
	struct variable *parameters = (struct variable *)scope->parameters->data;

	for (unsigned i = 1; i < scope->parameters->len; i++) {
		struct value *before = &parameters[i - 1].value;

		before->is_buffer = type_resolve(parameters[i].value.type).is_size &&
				    type_resolve(before->type).kind == TYPE_POINTER;
		if (parameters[i].name && scope_find(scope, parameters[i].name) != &parameters[i])
			parameters[i].name = arena_printf(scope->frame.arena, "%s_%u",
							  parameters[i].name, i + 1);
	}
}

void variables_collect(struct variable_scope *scope, const struct pc_context *context,
		       struct args *args)
{
	scope_init(scope, context);
	if (context->operands) {
		sdt_scope_fill(scope);
		return;
	}
	if (context->function)
		dwarf_scope_fill(scope);
	else if (context->btf && context->symbol)
		scope->has_types = btf_scope_fill(scope, args);
	if (scope->has_types) {
		abi_locate_variables(scope);
		if (context->declaration.addr)
			scope_use_declaration(scope);
		scope_pass_through_thunk(scope);
	}
	if (context->in_kernel && context->symbol && context->pc_kind == PC_ENTRY)
		syscall_scope_fill(scope);
	if (!scope->has_types)
		fill_untyped(scope);
	review_parameters(scope);
}

/*
 * DWARF is at its weakest just where most probes are. At a function's entry it often names a stack
 * slot that the prologue has yet to fill, and it never says where a result is. BTF has no locations
 * at all. The calling convention answers both questions from the types alone.
 *
 * This describes the function's types to the convention in arch/, which assigns registers and stack
 * slots. parameters.c and results.c then decide how much of that to believe.
 */
#include "resolver/value/abi/abi.h"

#include "resolver/value/abi/convention.h"
#include "resolver/value/abi/parameters.h"
#include "resolver/value/abi/results.h"
#include "resolver/value/abi/rust_passing.h"
#include "resolver/value/type/shape.h"

#include <string.h>

/* Go before 1.17, and its assembly since, pass everything on the stack. */
static bool go_uses_registers(const struct pc_context *context,
			      const struct compiler_traits *compilation)
{
	return (!*compilation->producer || strstr(compilation->producer, "regabi")) &&
	       !(context->symbol && g_str_has_suffix(context->symbol, ".abi0"));
}

static void forget_unfilled_slots(struct variable_scope *scope)
{
	for (unsigned i = 0; i < scope->parameters->len; i++) {
		struct variable *parameter = variable_at(scope->parameters, i);

		if (parameter->location_kind == LOCATION_SINGLE &&
		    parameter->value.location.pieces->in_memory)
			parameter->value.location = location_unknown(
				scope->frame.arena, "the prologue is still moving it");
	}
}

static struct argument *arguments_of(const struct variable_scope *scope, const GArray *variables)
{
	struct argument *arguments = g_new0(struct argument, variables->len + 1);

	for (unsigned i = 0; i < variables->len; i++)
		shape_of(&arguments[i].shape, variable_at(variables, i)->value.type,
			 scope->frame.context->arch);
	return arguments;
}

void abi_locate_variables(struct variable_scope *scope)
{
	const struct pc_context *context = scope->frame.context;

	if (!scope->frame.at_entry && !pc_is_returning(context)) {
		if (scope->frame.in_prologue)
			forget_unfilled_slots(scope);
		return;
	}

	struct compiler_traits compilation = compilation_of(context);
	struct arch arch = *context->arch;
	g_autofree struct argument *parameters = arguments_of(scope, scope->parameters);
	g_autofree struct argument *results = arguments_of(scope, scope->results);
	struct call call = {&arch, parameters, scope->parameters->len, results,
			    scope->results->len};

	if (context->is_go && !go_uses_registers(context, &compilation))
		arch.go.arguments.count = arch.go.results.count = arch.go.float_count = 0;
	if (compilation.is_rust)
		describe_rust_passing(scope, &compilation, &call);
	(compilation.is_rust ? call_place_rust : convention_of(context)->place)(&call);
	if (pc_is_returning(context)) {
		locate_results(scope, &compilation, &call);
	} else {
		locate_parameters(scope, &compilation, &call);
		locate_result_address(scope, &call);
	}
}

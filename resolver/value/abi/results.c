/*
 * DWARF does not say where a result is, so the calling convention has to. But if no caller uses the
 * result, an optimiser that sees them all may stop computing it, while DWARF still gives the
 * function its type. The register then holds something else. This looks for each compiler's signs
 * of that, and makes such a result unknown.
 */
#include "resolver/value/abi/results.h"

#include "resolver/value/abi/convention.h"

#include <stdlib.h>
#include <string.h>

/* From LLVM 15, a function that loses its result is marked unusual. */
static bool hides_dropped_results(const struct compiler_traits *compilation)
{
	static const char prefix[] = "clang version ";
	const char *version = strstr(compilation->producer, prefix);

	if (compilation->is_rust)
		return !rust_marks_departures(compilation);
	return version && strtoul(version + strlen(prefix), NULL, 10) < 15;
}

static bool any_register_is_idle(const struct pc_context *context, const struct argument *result)
{
	for (unsigned i = 0;
	     context->lookups && context->lookups->result_is_idle && i < result->part_count; i++)
		if (result->parts[i].kind == PART_REGISTER &&
		    context->lookups->result_is_idle(context, result->parts[i].at))
			return true;
	return false;
}

static bool result_may_be_dropped(const struct pc_context *context,
				  const struct compiler_traits *compilation,
				  const struct call *call)
{
	/*
	 * Nearly every Rust function is private. The mark is as often for a parameter that it lost,
	 * and there is none when it no longer hands back the address of its result.
	 */
	if (compilation->is_rust && call->result_count &&
	    (compilation->is_unusual || call->results->is_indirect))
		return optimiser_sees_all_callers(context, compilation)
			       ? any_register_is_idle(context, call->results)
			       : compilation->is_unusual;
	if (compilation->is_unusual)
		return true;
	if (context->signature_changed && context->symbol)
		return strstr(context->symbol, ".isra") || strstr(context->symbol, ".part");
	if (compilation->is_gcc || !call->result_count)
		return false;
	if (call->results->is_indirect)
		return optimiser_sees_all_callers(context, compilation);
	return hides_dropped_results(compilation) &&
	       optimiser_sees_all_callers(context, compilation) &&
	       any_register_is_idle(context, call->results);
}

/* Only Rust has blocks. */
static bool returns_block(const struct call *call)
{
	return call->result_count && call->results->shape.passing == PASSING_BLOCK &&
	       call->results->shape.size > call->arch->word_size;
}

void locate_result_address(struct variable_scope *scope, const struct call *call)
{
	const struct convention *c = &call->arch->c;

	if (returns_block(call) && !scope->frame.context->is_late)
		scope->result_address =
			frame_register(&scope->frame, c->result_address ?: c->arguments.numbers[0]);
}

void locate_results(struct variable_scope *scope, const struct compiler_traits *compilation,
		    const struct call *call)
{
	const struct pc_context *context = scope->frame.context;
	bool may_be_dropped = result_may_be_dropped(context, compilation, call);

	for (unsigned i = 0; i < call->result_count; i++)
		variable_at(scope->results, i)->value.location =
			may_be_dropped
				? location_unknown(
					  scope->frame.arena,
					  "this copy may not return it; $retval shows the register")
				: location_of_argument(scope, &call->results[i]);
	scope->needs_result_address = returns_block(call);
	if (scope->needs_result_address && (may_be_dropped || !call->results->part_count))
		variable_at(scope->results, 0)->value.location = location_unknown(
			scope->frame.arena,
			"only the function's entry has its address; use the point `call`");
	scope->pops_result = context->arch->callee_pops_result && call->result_count &&
			     call->results->is_indirect;
}

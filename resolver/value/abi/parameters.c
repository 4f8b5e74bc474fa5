/*
 * Two things say where a parameter is at a function's entry, and each can be wrong. DWARF may name
 * a stack slot that the prologue has yet to fill. The calling convention does not bind an optimiser
 * that sees every caller, which may drop, split or move arguments.
 *
 * So the convention is followed unless something shows that the function departs from it: the name
 * of a clone such as .isra, DW_AT_calling_convention, or DWARF that has a parameter in another
 * register. DWARF is then believed only where it describes the entry itself. If neither will do,
 * the parameter is `?`, which is better than a wrong number.
 */
#include "resolver/value/abi/parameters.h"

#include "resolver/value/abi/convention.h"
#include "resolver/value/abi/omitted_parameters.h"
#include "resolver/value/abi/unused_parameters.h"

static bool is_argument_register(const struct pc_context *context, const struct term *term)
{
	const struct register_list *list = &convention_of(context)->arguments;

	for (unsigned i = 0; i < list->count; i++)
		if (term_is_register(term, list->numbers[i]))
			return true;
	return !list->count && term->kind == TERM_REGISTER;
}

static bool describes_entry(const struct variable_scope *scope,
			    const struct compiler_traits *compilation,
			    const struct variable *parameter)
{
	const struct pc_context *context = scope->frame.context;
	const struct location *location = &parameter->value.location;
	int stack = context->arch->stack_pointer;

	if (!location_is_known(*location) || (!compilation->is_optimised && !context->is_go))
		return false;
	for (unsigned i = 0; i < location->count; i++) {
		const struct piece *piece = &location->pieces[i];
		bool is_single = parameter->location_kind == LOCATION_SINGLE;
		int64_t offset;
		const struct term *base = term_base(piece->term, &offset);

		if (!piece->in_memory || base->kind == TERM_UNKNOWN) {
			if (is_single && base->kind == TERM_REGISTER &&
			    !is_argument_register(context, base))
				return false;
			continue;
		}
		while (base->kind == TERM_LOAD)
			base = term_base(base->left, &offset);
		if (!term_is_register(base, stack)) {
			if (is_single)
				return false;
		} else if (offset < arch_entry_frame_size(context->arch) ||
			   !(compilation->is_gcc || context->is_go) ||
			   (is_single && (context->is_go || context->arch->c.stack_offset))) {
			/* LLVM counts from the stack pointer as the prologue leaves it. */
			return false;
		}
	}
	return true;
}

static bool contradicts(const struct variable *parameter, const struct argument *argument)
{
	for (unsigned i = 0; i < argument->part_count && !argument->is_indirect; i++) {
		const struct part *part = &argument->parts[i];
		const struct piece *piece =
			location_piece(parameter->value.location, 8 * part->offset, 1);

		if (piece && piece->bit_offset == 8 * part->offset && !piece->in_memory &&
		    piece->term->kind == TERM_REGISTER &&
		    (part->kind != PART_REGISTER || !term_is_register(piece->term, part->at)))
			return true;
	}
	return false;
}

/* LLVM drops or replaces a private function's parameters without renaming it. */
static bool may_be_dropped(const struct variable *parameter, const struct argument *argument)
{
	const struct location *location = &parameter->value.location;

	if (is_described_later(parameter, argument))
		return false;
	for (unsigned i = 0; i < location->count; i++)
		if (location->pieces[i].term->kind == TERM_CONSTANT)
			return true;
	return parameter->location_kind != LOCATION_SINGLE &&
	       parameter->location_kind != LOCATION_LISTED;
}

/* Unoptimised code keeps them all in its frame. */
static bool any_is_listed(const struct variable_scope *scope, const struct call *call)
{
	for (unsigned i = 0; i < call->parameter_count; i++)
		if (!call->parameters[i].is_indirect && call->parameters[i].shape.size &&
		    !stays_in_memory(variable_at(scope->parameters, i)))
			return true;
	return false;
}

/*
 * LLVM can drop one half of a pair. If the function then stores the pair, DWARF names only that
 * slot, and the one sign is that the last register goes unused.
 */
static bool may_lack_half_of_pair(const struct variable_scope *scope,
				  const struct compiler_traits *compilation,
				  const struct call *call)
{
	const struct pc_context *context = scope->frame.context;
	bool stores_pair = false;

	for (unsigned i = 0; i < call->parameter_count; i++) {
		const struct argument *argument = &call->parameters[i];

		if (!stays_in_memory(variable_at(scope->parameters, i)) || argument->is_indirect)
			continue;
		stores_pair |=
			argument->shape.passing == PASSING_SCALARS && argument->part_count > 1;
		for (unsigned j = 0; stores_pair && j < argument->part_count; j++)
			if (argument->parts[j].kind == PART_REGISTER
				    ? register_is_idle(context, argument->parts[j].at)
				    : !rust_marks_departures(compilation) &&
					      any_is_listed(scope, call))
				return true;
	}
	return false;
}

static bool shows_departure(const struct variable_scope *scope,
			    const struct compiler_traits *compilation, const struct call *call)
{
	for (unsigned i = 0; i < call->parameter_count; i++) {
		const struct variable *parameter = variable_at(scope->parameters, i);

		if (!compilation->is_gcc && compilation->is_optimised &&
		    call->parameters[i].shape.size &&
		    may_be_dropped(parameter, &call->parameters[i]))
			return true;
		if (describes_entry(scope, compilation, parameter) &&
		    contradicts(parameter, &call->parameters[i]))
			return true;
	}
	return may_lack_half_of_pair(scope, compilation, call);
}

static bool any_in_registers(const struct variable_scope *scope)
{
	for (unsigned i = 0; i < scope->parameters->len; i++) {
		const struct piece *piece =
			variable_at(scope->parameters, i)->value.location.pieces;

		if (!piece->in_memory && piece->term->kind == TERM_REGISTER)
			return true;
	}
	return false;
}

static bool convention_holds(const struct variable_scope *scope,
			     const struct compiler_traits *compilation, const struct call *call)
{
	const struct pc_context *context = scope->frame.context;

	if (context->signature_changed || compilation->is_unusual)
		return false;
	if (context->is_go)
		return true;
	if (context->arch->local_calls_differ && optimiser_sees_all_callers(context, compilation))
		return false;
	if (!shows_departure(scope, compilation, call))
		return true;
	/* LLVM marks every other convention of a visible function, but for regparm. */
	return !compilation->is_gcc && !optimiser_sees_all_callers(context, compilation) &&
	       !(context->arch->local_calls_differ && any_in_registers(scope));
}

static bool passes_everything(const struct pc_context *context,
			      const struct compiler_traits *compilation)
{
	return compilation->is_gcc || !compilation->is_optimised || context->is_go;
}

/*
 * Without views, what DWARF says of the entry holds after the statements that needed no code:
 * `n += 100` or `a = b`. Only a register that a parameter has to itself is surely as it was passed.
 */
static bool is_as_passed(const struct variable_scope *scope,
			 const struct compiler_traits *compilation,
			 const struct variable *parameter)
{
	const struct location *location = &parameter->value.location;

	for (unsigned i = 0; i < location->count; i++) {
		const struct term *term = location->pieces[i].term;

		while (term_extension(term))
			term = term->left;
		if (location->pieces[i].in_memory || term->kind == TERM_UNKNOWN ||
		    (term->kind == TERM_CONSTANT && parameter->location_kind != LOCATION_LISTED &&
		     optimiser_sees_all_callers(scope->frame.context, compilation)))
			continue;
		if (term->kind != TERM_REGISTER)
			return false;
		for (unsigned j = 0; j < scope->parameters->len; j++) {
			const struct variable *other = variable_at(scope->parameters, j);

			if (other != parameter &&
			    location_uses(other->value.location, term->number))
				return false;
		}
	}
	return true;
}

static struct location location_on_entry(struct variable_scope *scope,
					 const struct compiler_traits *compilation,
					 const struct variable *parameter,
					 struct argument *argument)
{
	const struct pc_context *context = scope->frame.context;
	bool is_described = describes_entry(scope, compilation, parameter);

	/* A line that starts at the entry comes after the statements before it. */
	if (context->pc_kind != PC_ENTRY &&
	    (is_described || parameter->location_kind != LOCATION_SINGLE))
		return parameter->value.location;
	if (!passes_everything(context, compilation))
		forget_unused_parts(scope, compilation, parameter, argument);
	if (argument->part_count)
		return location_of_argument(scope, argument);
	if (is_described ? compilation->is_gcc || is_as_passed(scope, compilation, parameter)
			 : parameter->location_kind != LOCATION_SINGLE &&
				   !location_is_known(parameter->value.location))
		return parameter->value.location;
	return location_unknown(scope->frame.arena, "where it is on entry cannot be told");
}

void locate_parameters(struct variable_scope *scope, const struct compiler_traits *compilation,
		       struct call *call)
{
	g_autofree struct location *locations = g_new(struct location, call->parameter_count + 1);
	bool holds = convention_holds(scope, compilation, call);

	forget_shifted_parameters(scope, compilation, call);
	for (unsigned i = 0; i < call->parameter_count; i++) {
		if (!holds)
			call->parameters[i].part_count = 0;
		locations[i] =
			location_on_entry(scope, compilation, variable_at(scope->parameters, i),
					  &call->parameters[i]);
	}
	for (unsigned i = 0; i < call->parameter_count; i++)
		variable_at(scope->parameters, i)->value.location = locations[i];
}

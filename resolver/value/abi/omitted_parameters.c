/*
 * The calling convention hands out registers in order, so it needs the whole list of parameters. Go
 * and Clang sometimes leave one out of DWARF although it is passed, and each later one would then
 * be read from its neighbour's register. This finds how far the list can be trusted, and forgets
 * what the convention assigned after that.
 */
#include "resolver/value/abi/omitted_parameters.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/symbol/elf/demangle.h"
#include "resolver/value/abi/convention.h"

#include <dwarf.h>
#include <string.h>

static void forget_from(struct call *call, unsigned first)
{
	for (unsigned i = first; i < call->parameter_count; i++)
		call->parameters[i].part_count = 0;
}

static bool agree(const struct piece *described, const struct piece *assigned)
{
	int64_t offsets[2];
	const struct term *base = term_base(assigned->term, &offsets[0]);

	return base->kind == TERM_REGISTER && described->in_memory == assigned->in_memory &&
	       term_is_register(term_base(described->term, &offsets[1]), base->number) &&
	       offsets[0] == offsets[1];
}

static bool confirms(struct variable_scope *scope, const struct variable *parameter,
		     const struct argument *argument)
{
	struct location assigned = location_of_argument(scope, argument);

	for (unsigned i = 0; i < assigned.count; i++) {
		const struct piece *piece = &assigned.pieces[i];
		const struct piece *described =
			location_piece(parameter->value.location, piece->bit_offset, 1);

		if (described && described->bit_offset == piece->bit_offset &&
		    agree(described, piece))
			return true;
	}
	return false;
}

static unsigned count_registers(const struct argument *argument)
{
	unsigned count = 0;

	for (unsigned i = 0; i < argument->part_count; i++)
		count += argument->parts[i].kind == PART_REGISTER;
	return count;
}

static bool is_on_stack(const struct argument *argument)
{
	return argument->part_count && argument->parts->kind == PART_STACK;
}

/* A single location of a parameter that comes in registers is the slot that it is spilled to. */
static bool disagrees(struct variable_scope *scope, const struct variable *parameter,
		      const struct argument *argument)
{
	return (parameter->location_kind == LOCATION_LISTED || is_on_stack(argument)) &&
	       location_is_known(parameter->value.location) &&
	       !confirms(scope, parameter, argument);
}

/*
 * Go leaves out parameters named `_` and a generic function's dictionary. Registers and the stack
 * fill up apart, so in each the convention is sure up to the last parameter where DWARF agrees
 * with it, short of the first where it does not. That is no proof for a parameter so large that
 * hidden ones may have taken its registers.
 */
static void forget_in_go(struct variable_scope *scope, struct call *call)
{
	unsigned left = call->arch->go.arguments.count;
	unsigned room = 0; /* the registers left at the next agreement; 0 without one */
	bool stack_agrees = false;
	unsigned count = 0;

	while (count < call->parameter_count &&
	       !disagrees(scope, variable_at(scope->parameters, count), &call->parameters[count]))
		left -= count_registers(&call->parameters[count++]);
	forget_from(call, count);
	for (unsigned i = count; i-- > 0;) {
		struct argument *argument = &call->parameters[i];
		bool on_stack = is_on_stack(argument);
		bool agrees = confirms(scope, variable_at(scope->parameters, i), argument);

		left += count_registers(argument);
		if (on_stack)
			stack_agrees |= agrees;
		else if (agrees)
			room = left;
		else if (count_registers(argument) > room)
			room = 0;
		if (on_stack ? !stack_agrees : !room)
			argument->part_count = 0;
	}
}

static bool may_be_class(const char *type)
{
	return !g_regex_match_simple(
		"[*&]$|^((un)?signed |long )*(bool|char|short|int|long|float|double)$", type, 0, 0);
}

/* Unoptimised Clang leaves out a class that is passed by a hidden pointer and is never used. */
static void forget_in_cxx(struct variable_scope *scope, struct call *call)
{
	const char *name = die_linkage_name(scope->frame.context->function);
	g_auto(GStrv) types = name ? mangled_parameters(name) : NULL;
	unsigned sure = 0;

	while (sure < call->parameter_count &&
	       die_flag(&variable_at(scope->parameters, sure)->die, DW_AT_artificial))
		sure++;
	if (!types || sure + g_strv_length(types) <= call->parameter_count + scope->is_variadic)
		return;
	for (char **type = types; *type && !may_be_class(*type); type++)
		sure++;
	forget_from(call, sure);
}

void forget_shifted_parameters(struct variable_scope *scope,
			       const struct compiler_traits *compilation, struct call *call)
{
	if (scope->frame.context->is_go)
		forget_in_go(scope, call);
	else if (strstr(compilation->producer, "clang version") && !compilation->is_optimised)
		forget_in_cxx(scope, call);
}

/*
 * From a variable's DIE to its location: choose the expression that holds at the site, give it what
 * it refers to, and evaluate it.
 *
 * Expressions come in three levels, each of which may use the ones before: the rule for the CFA,
 * the function's DW_AT_frame_base, and the variable's own. The first two are worked out only if an
 * expression names them. A pointer that was optimised away may also name the variable that it
 * pointed to (DW_OP_implicit_pointer), and that is then located in turn.
 */
#include "resolver/value/location/locate.h"

#include "resolver/value/location/cfa.h"
#include "resolver/value/location/expression.h"
#include "resolver/value/type/dwarf_type.h"

#include <dwarf.h>

#define MAX_LOCATION_DEPTH 4

static const char frame_not_set_up[] = "the function's frame is not set up here";

/* An inlined instance lives in the frame of the function that it was inlined into. */
static bool find_frame_owner(Dwarf_Die *function, Dwarf_Die *owner)
{
	g_autofree Dwarf_Die *scopes = NULL;

	*owner = *function;
	if (dwarf_tag(owner) == DW_TAG_subprogram)
		return true;

	int count = dwarf_getscopes_die(function, &scopes);
	for (int i = 0; i < count; i++) {
		*owner = scopes[i];
		if (dwarf_tag(owner) == DW_TAG_subprogram)
			return true;
	}
	return false;
}

/* A base that is a plain register holds only between the prologue and the epilogue. */
static bool base_register_holds(const struct frame_state *frame, const struct term *base)
{
	const struct arch *arch = frame->context->arch;
	int stack = arch->stack_pointer;
	int64_t offset;

	if (frame->in_prologue)
		return false;

	const struct term *cfa = term_base(frame_cfa(frame), &offset);
	return term_is_register(base, stack) || !term_is_register(cfa, stack) ||
	       offset > 2L * arch_entry_frame_size(arch);
}

static struct location evaluate(const struct frame_state *frame, struct expression *expression)
{
	if (expression_uses(expression, DW_OP_call_frame_cfa))
		expression->cfa = frame_cfa(frame);
	return expression_evaluate(frame, expression);
}

static const struct term *find_frame_base(const struct frame_state *frame)
{
	const struct term *unknown = term_unknown(frame->arena, frame_not_set_up);
	Dwarf_Attribute attribute;
	struct expression expression = {.attribute = &attribute, .frame_base = unknown};
	Dwarf_Die owner;

	if (!frame->context->function || !find_frame_owner(frame->context->function, &owner) ||
	    !dwarf_attr(&owner, DW_AT_frame_base, &attribute))
		return unknown;

	enum location_kind kind = location_list_select(frame, &owner, &attribute,
						       &expression.operations, &expression.count);
	if (kind != LOCATION_SINGLE && kind != LOCATION_LISTED)
		return unknown;

	const struct piece *base = evaluate(frame, &expression).pieces;
	return base->in_memory || base_register_holds(frame, base->term) ? base->term : unknown;
}

/* Compilers write a negative constant as DW_FORM_sdata; the fixed-size forms are unsigned. */
static struct location locate_constant(const struct frame_state *frame, Dwarf_Attribute *attribute)
{
	Dwarf_Block block;
	Dwarf_Word number;

	if (dwarf_formblock(attribute, &block) == 0)
		return location_of_bytes(frame->arena, block.data, block.length);
	if (dwarf_formudata(attribute, &number) == 0)
		return location_of_term(term_constant(frame->arena, number));
	return location_unknown(frame->arena, optimised_out);
}

/* Where GCC realigns the stack, it counts from the stack pointer as the prologue leaves it. */
static bool awaits_prologue(const struct frame_state *frame, const Dwarf_Op *first)
{
	return frame->in_prologue &&
	       first->atom == DW_OP_breg0 + frame->context->arch->stack_pointer;
}

static struct location locate_pointees(struct frame_state *frame, struct location location)
{
	struct piece *pieces =
		arena_copy(frame->arena, location.pieces, location.count * sizeof(*pieces));

	frame->depth++;
	for (unsigned i = 0; i < location.count; i++) {
		if (!pieces[i].pointee_die)
			continue;

		struct location pointee = locate_variable(frame, pieces[i].pointee_die, NULL);
		pieces[i].pointee = arena_copy(frame->arena, &pointee, sizeof(pointee));
	}
	frame->depth--;
	return (struct location){location.count, pieces};
}

static struct location locate_by_expression(struct frame_state *frame, Dwarf_Die *variable,
					    struct expression *expression)
{
	expression->size = type_resolve(dwarf_type_of(frame->context, variable)).size;
	expression->name = dwarf_diename(variable);
	if (!frame->base && expression_uses(expression, DW_OP_fbreg))
		frame->base = find_frame_base(frame);
	expression->frame_base = frame->base;
	return locate_pointees(frame, evaluate(frame, expression));
}

struct location locate_variable(struct frame_state *frame, Dwarf_Die *variable,
				enum location_kind *kind)
{
	struct location location = location_unknown(frame->arena, optimised_out);
	enum location_kind found = LOCATION_NONE;
	Dwarf_Attribute attribute;
	struct expression expression = {.attribute = &attribute};

	if (dwarf_attr(variable, DW_AT_location, &attribute)) {
		found = location_list_select(frame, variable, &attribute, &expression.operations,
					     &expression.count);
		if (found == LOCATION_SINGLE && awaits_prologue(frame, expression.operations))
			location = location_unknown(frame->arena, frame_not_set_up);
		else if ((found == LOCATION_SINGLE || found == LOCATION_LISTED) &&
			 frame->depth < MAX_LOCATION_DEPTH)
			location = locate_by_expression(frame, variable, &expression);
	} else if (dwarf_attr_integrate(variable, DW_AT_const_value, &attribute)) {
		found = LOCATION_CONSTANT;
		location = locate_constant(frame, &attribute);
	}
	if (kind)
		*kind = found;
	return location;
}

/*
 * The arithmetic of DWARF expressions, done on terms.
 *
 * A term has 64 bits, but an element of DWARF's stack has a type: that of an address, whose sign
 * each operation chooses for itself, or a base type of any width. To extend after every operation
 * would use up the few steps that a value may take. So each element carries its width and sign, and
 * is extended only before an operation that depends on its upper bits: a comparison, a division or
 * a shift to the right.
 */
#include "resolver/value/location/stack_machine.h"

#include <dwarf.h>

const char not_understood[] = "its location is described in a way that a probe cannot follow";

void machine_fail(struct stack_machine *machine, const char *why)
{
	machine->failure = machine->failure ?: why;
}

static struct stack_element generic(const struct stack_machine *machine, const struct term *term)
{
	return (struct stack_element){term, 8U * machine->frame->context->arch->word_size,
				      SIGN_GENERIC};
}

void machine_push_element(struct stack_machine *machine, struct stack_element element)
{
	if (machine->depth == MAX_STACK)
		machine_fail(machine, not_understood);
	else
		machine->stack[machine->depth++] = element;
}

void machine_push(struct stack_machine *machine, const struct term *term)
{
	machine_push_element(machine, generic(machine, term));
}

struct stack_element machine_peek(struct stack_machine *machine, uint64_t index)
{
	if (index < machine->depth)
		return machine->stack[machine->depth - 1 - index];
	machine_fail(machine, not_understood);
	return generic(machine, term_unknown(machine->frame->arena, not_understood));
}

struct stack_element machine_pop(struct stack_machine *machine)
{
	struct stack_element top = machine_peek(machine, 0);

	machine->depth -= machine->depth > 0;
	return top;
}

const struct term *element_exact(struct stack_element element, bool generic_is_signed)
{
	bool is_signed =
		element.sign == SIGN_GENERIC ? generic_is_signed : element.sign == SIGN_SIGNED;

	return element.bits < 64 ? term_extend(element.term, element.bits, is_signed)
				 : element.term;
}

static const struct term *compare(unsigned atom, struct stack_element left,
				  struct stack_element right)
{
	enum operation less = left.sign == SIGN_UNSIGNED ? OPERATION_LESS : OPERATION_LESS_SIGNED;
	bool swapped = atom == DW_OP_gt || atom == DW_OP_le;
	const struct term *result =
		term_operate(atom == DW_OP_eq || atom == DW_OP_ne ? OPERATION_EQUAL : less,
			     element_exact(swapped ? right : left, true),
			     element_exact(swapped ? left : right, true));

	if (atom == DW_OP_ne || atom == DW_OP_le || atom == DW_OP_ge)
		return term_with(OPERATION_XOR, result, 1);
	return result;
}

static const struct term *calculate(unsigned atom, struct stack_element left,
				    struct stack_element right)
{
	switch (atom) {
	case DW_OP_plus:
		return term_operate(OPERATION_ADD, left.term, right.term);
	case DW_OP_minus:
		return term_operate(OPERATION_SUBTRACT, left.term, right.term);
	case DW_OP_mul:
		return term_operate(OPERATION_MULTIPLY, left.term, right.term);
	case DW_OP_and:
		return term_operate(OPERATION_AND, left.term, right.term);
	case DW_OP_or:
		return term_operate(OPERATION_OR, left.term, right.term);
	case DW_OP_xor:
		return term_operate(OPERATION_XOR, left.term, right.term);
	case DW_OP_shl:
		return term_operate(OPERATION_SHIFT_LEFT, left.term, element_exact(right, false));
	case DW_OP_shr:
		return term_operate(OPERATION_SHIFT_RIGHT, term_extend(left.term, left.bits, false),
				    element_exact(right, false));
	case DW_OP_shra:
		return term_operate(OPERATION_SHIFT_RIGHT_SIGNED,
				    term_extend(left.term, left.bits, true),
				    element_exact(right, false));
	case DW_OP_abs:
		return term_choose(term_with(OPERATION_LESS_SIGNED, element_exact(left, true), 0),
				   term_with(OPERATION_MULTIPLY, left.term, UINT64_MAX), left.term);
	case DW_OP_div:
		return term_operate(left.sign == SIGN_UNSIGNED ? OPERATION_DIVIDE
							       : OPERATION_DIVIDE_SIGNED,
				    element_exact(left, true), element_exact(right, true));
	default:
		return term_operate(left.sign == SIGN_SIGNED ? OPERATION_REMAINDER_SIGNED
							     : OPERATION_REMAINDER,
				    element_exact(left, false), element_exact(right, false));
	}
}

const struct term *term_choose(const struct term *is_zero, const struct term *if_zero,
			       const struct term *otherwise)
{
	const struct term *difference = term_operate(OPERATION_SUBTRACT, if_zero, otherwise);

	return term_operate(OPERATION_ADD, otherwise,
			    term_operate(OPERATION_MULTIPLY, difference, is_zero));
}

/* A shift by 32 or more says for itself that its operand is wide. */
static void choose_width(struct stack_machine *machine, unsigned atom, struct stack_element *left,
			 struct stack_element *right)
{
	bool is_shift = atom == DW_OP_shr || atom == DW_OP_shra;

	if (left->sign != SIGN_GENERIC || left->bits != 64 ||
	    (is_shift ? right->term->kind == TERM_CONSTANT && right->term->number >= 32
		      : atom != DW_OP_div && atom != DW_OP_mod && atom != DW_OP_abs))
		return;
	machine->met_width = true;
	if (machine->is_narrow) {
		left->bits = right->bits = 32;
		left->sign = right->sign = atom == DW_OP_shr ? SIGN_UNSIGNED : SIGN_SIGNED;
	}
}

static struct stack_element apply(struct stack_machine *machine, unsigned atom,
				  struct stack_element left, struct stack_element right)
{
	struct stack_element result = left;

	choose_width(machine, atom, &left, &right);
	result.term = calculate(atom, left, right);
	return result;
}

bool machine_calculate(struct stack_machine *machine, const Dwarf_Op *operation)
{
	struct stack_element right;
	struct stack_element top;

	switch (operation->atom) {
	case DW_OP_and:
	case DW_OP_div ... DW_OP_mul:
	case DW_OP_or:
	case DW_OP_plus:
	case DW_OP_shl ... DW_OP_xor:
		right = machine_pop(machine);
		top = apply(machine, operation->atom, machine_pop(machine), right);
		break;
	case DW_OP_eq ... DW_OP_ne:
		right = machine_pop(machine);
		top = generic(machine, compare(operation->atom, machine_pop(machine), right));
		break;
	case DW_OP_plus_uconst:
		top = machine_pop(machine);
		top.term = term_add(top.term, operation->number);
		break;
	case DW_OP_neg:
	case DW_OP_not:
		top = machine_pop(machine);
		top.term =
			term_with(operation->atom == DW_OP_neg ? OPERATION_MULTIPLY : OPERATION_XOR,
				  top.term, UINT64_MAX);
		break;
	case DW_OP_abs:
		top = machine_pop(machine);
		top = apply(machine, DW_OP_abs, top, top);
		break;
	default:
		return false;
	}
	machine_push_element(machine, top);
	return true;
}

bool machine_shuffle(struct stack_machine *machine, const Dwarf_Op *operation)
{
	struct stack_element first;
	struct stack_element second;
	struct stack_element third;

	switch (operation->atom) {
	case DW_OP_dup:
	case DW_OP_over:
		machine_push_element(machine, machine_peek(machine, operation->atom == DW_OP_over));
		return true;
	case DW_OP_pick:
		machine_push_element(machine, machine_peek(machine, operation->number));
		return true;
	case DW_OP_drop:
		machine_pop(machine);
		return true;
	case DW_OP_swap:
		first = machine_pop(machine);
		second = machine_pop(machine);
		machine_push_element(machine, first);
		machine_push_element(machine, second);
		return true;
	case DW_OP_rot:
		first = machine_pop(machine);
		second = machine_pop(machine);
		third = machine_pop(machine);
		machine_push_element(machine, first);
		machine_push_element(machine, third);
		machine_push_element(machine, second);
		return true;
	default:
		return operation->atom == DW_OP_nop;
	}
}

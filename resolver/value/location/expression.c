/*
 * DWARF says where a variable is with a small program for a stack machine. `DW_OP_fbreg -20` means
 * "in memory, 20 bytes below the frame base", and `DW_OP_breg5 1; DW_OP_stack_value` means "stored
 * nowhere, but equal to register 5 plus 1".
 *
 * A debugger runs that program on a stopped process. probefs has to know what to read before there
 * is any hit, so it runs the program with terms on the stack in place of numbers. A conditional
 * branch is taken both ways, and the two results are joined by arithmetic. What cannot be known at
 * a probe, such as the value that a register had at the function's entry, gives an unknown term
 * with the reason.
 */
#include "resolver/value/location/expression.h"

#include "resolver/symbol/dwarf/die.h"
#include "resolver/value/location/stack_machine.h"
#include "resolver/value/location/thread_local.h"

#include <dwarf.h>

#define MAX_PIECES 32
#define MAX_STEPS 1024

static void push_typed(struct stack_machine *machine, const Dwarf_Op *operation,
		       const struct term *term)
{
	Dwarf_Die type;

	if (!machine->expression->attribute ||
	    dwarf_getlocation_die(machine->expression->attribute, operation, &type) != 0) {
		machine_fail(machine, not_understood);
		return;
	}

	uint64_t encoding = die_number(&type, DW_AT_encoding);
	uint64_t size = die_number(&type, DW_AT_byte_size);
	bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	if (size < 1 || size > 8 ||
	    (!is_signed && encoding != DW_ATE_unsigned && encoding != DW_ATE_unsigned_char))
		machine_fail(machine, "it is computed with floating-point or 128-bit numbers");
	else if (g_strcmp0(dwarf_diename(&type), "DW_ATE_unsigned_1") == 0) /* LLVM's i1 */
		machine_push_element(machine, (struct stack_element){term, 1, SIGN_UNSIGNED});
	else
		machine_push_element(
			machine, (struct stack_element){term, 8 * size,
							is_signed ? SIGN_SIGNED : SIGN_UNSIGNED});
}

static const struct term *load(struct stack_machine *machine, uint64_t size)
{
	if (size < 1 || size > 8)
		return term_unknown(machine->frame->arena, not_understood);
	return location_read(location_in_memory(machine_pop(machine).term, false), 0, 8 * size);
}

/* The operands that libdw hands out as attributes. */
static const struct term *indirect_operand(struct stack_machine *machine, const Dwarf_Op *operation)
{
	const struct frame_state *frame = machine->frame;
	Dwarf_Attribute operand;
	Dwarf_Addr address;
	Dwarf_Block block;

	if (machine->expression->attribute &&
	    dwarf_getlocation_attr(machine->expression->attribute, operation, &operand) == 0) {
		if (dwarf_formaddr(&operand, &address) == 0)
			return frame_link_address(frame, address);
		if (dwarf_formblock(&operand, &block) == 0 && block.length <= 8)
			return location_of_bytes(frame->arena, block.data, block.length)
				.pieces->term;
	}
	return term_unknown(frame->arena, not_understood);
}

static const struct term *entry_value(struct stack_machine *machine, const Dwarf_Op *operation)
{
	const struct frame_state *frame = machine->frame;
	Dwarf_Attribute operand;
	Dwarf_Op *inner;
	size_t count;

	if (frame->at_entry && !frame->context->is_late && machine->expression->attribute &&
	    dwarf_getlocation_attr(machine->expression->attribute, operation, &operand) == 0 &&
	    dwarf_getlocation(&operand, &inner, &count) == 0 && count == 1 &&
	    inner->atom >= DW_OP_reg0 && inner->atom <= DW_OP_reg31)
		return frame_register(frame, inner->atom - DW_OP_reg0);
	return term_unknown(frame->arena,
			    "only its value at the function's entry is described here");
}

/* The term that an operation pushes, or NULL if it is of another kind. */
static const struct term *operand(struct stack_machine *machine, const Dwarf_Op *operation)
{
	const struct frame_state *frame = machine->frame;
	const struct term *base = machine->expression->frame_base;
	unsigned atom = operation->atom;

	switch (atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return term_constant(frame->arena, atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return term_constant(frame->arena, operation->number);
	case DW_OP_addr:
		return frame_link_address(frame, operation->number);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return indirect_operand(machine, operation);
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		machine->is_value = true;
		return frame_register(frame,
				      atom == DW_OP_regx ? operation->number : atom - DW_OP_reg0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return term_add(frame_register(frame, atom - DW_OP_breg0), operation->number);
	case DW_OP_bregx:
		return term_add(frame_register(frame, operation->number), operation->number2);
	case DW_OP_fbreg:
		return base ? term_add(base, operation->number) : NULL;
	case DW_OP_call_frame_cfa:
		return machine->expression->cfa;
	case DW_OP_deref:
		return load(machine, frame->context->arch->word_size);
	case DW_OP_deref_size:
		return load(machine, operation->number);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return entry_value(machine, operation);
	default:
		return NULL;
	}
}

static void push_thread_local(struct stack_machine *machine)
{
	const struct term *offset = element_exact(machine_pop(machine), false);

	if (offset->kind == TERM_CONSTANT)
		machine_push(machine, thread_local_at(machine->frame, machine->expression->name,
						      offset->number));
	else
		machine_fail(machine, not_understood);
}

static void run_other(struct stack_machine *machine, const Dwarf_Op *operation)
{
	switch (operation->atom) {
	case DW_OP_stack_value:
		machine->is_value = true;
		break;
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		if (operation->number)
			push_typed(machine, operation, element_exact(machine_pop(machine), false));
		else
			machine_push(machine, element_exact(machine_pop(machine), false));
		break;
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		push_typed(machine, operation, frame_register(machine->frame, operation->number));
		break;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		push_typed(machine, operation, load(machine, operation->number));
		break;
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		push_typed(machine, operation, indirect_operand(machine, operation));
		break;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		push_thread_local(machine);
		break;
	case DW_OP_GNU_parameter_ref:
		machine_fail(machine, optimised_out);
		break;
	default:
		machine_fail(machine, not_understood);
	}
}

/* Only forward jumps are followed; one past the last operation ends the expression. */
static const Dwarf_Op *jump(struct stack_machine *machine, const Dwarf_Op *from,
			    const Dwarf_Op *end)
{
	const Dwarf_Word jump_size = 3;
	const Dwarf_Op *to = from + 1;

	if ((int16_t)from->number < 0)
		machine_fail(machine, not_understood);
	while (to < end && to->offset < from->offset + jump_size + from->number)
		to++;
	return to;
}

static const struct term *run(struct stack_machine *machine, const Dwarf_Op *next,
			      const Dwarf_Op *end)
{
	while (next < end && !machine->failure) {
		const Dwarf_Op *operation = next++;
		const struct term *term = operand(machine, operation);

		if (++*machine->steps > MAX_STEPS) {
			machine_fail(machine, not_understood);
		} else if (term) {
			machine_push(machine, term);
		} else if (operation->atom == DW_OP_skip) {
			next = jump(machine, operation, end);
		} else if (operation->atom == DW_OP_bra) {
			const struct term *is_zero = term_with(
				OPERATION_EQUAL, element_exact(machine_pop(machine), false), 0);
			struct stack_machine other = *machine;
			const struct term *taken = run(&other, jump(&other, operation, end), end);

			machine->met_width |= other.met_width;
			return term_choose(is_zero, run(machine, next, end), taken);
		} else if (!machine_calculate(machine, operation) &&
			   !machine_shuffle(machine, operation)) {
			run_other(machine, operation);
		}
	}

	struct stack_element top = machine_peek(machine, 0);
	if (machine->failure)
		return term_unknown(machine->frame->arena, machine->failure);
	return top.sign == SIGN_GENERIC ? top.term : element_exact(top, false);
}

static struct piece implicit_pointer(const struct frame_state *frame, Dwarf_Attribute *attribute,
				     const Dwarf_Op *operation)
{
	struct piece piece = {.term = term_unknown(frame->arena, optimised_out)};
	Dwarf_Die variable;

	if (dwarf_getlocation_die(attribute, operation, &variable) == 0 &&
	    operation->number2 < LOCATION_MAX_BITS / 8) {
		piece.pointee_die = arena_copy(frame->arena, &variable, sizeof(variable));
		piece.pointee_offset = operation->number2;
	}
	return piece;
}

/* Whether the last step before DW_OP_stack_value makes a long from an int. */
static bool ends_by_widening(const Dwarf_Op *first, const Dwarf_Op *end)
{
	if (end - first < 3)
		return false;
	return end[-2].atom == DW_OP_convert || end[-2].atom == DW_OP_GNU_convert ||
	       (end[-2].atom == DW_OP_shra && end[-3].atom == DW_OP_const1u &&
		end[-3].number == 32) ||
	       (end[-2].atom == DW_OP_and && end[-3].number == UINT32_MAX);
}

static struct piece evaluate_piece(const struct frame_state *frame,
				   const struct expression *expression, const Dwarf_Op *first,
				   const Dwarf_Op *end, uint64_t size)
{
	Dwarf_Attribute *attribute = expression->attribute;
	unsigned steps = 0;
	struct stack_machine machine = {.frame = frame, .expression = expression, .steps = &steps};

	if (first == end)
		return (struct piece){.term = term_unknown(frame->arena, optimised_out)};
	if (attribute && first->atom == DW_OP_implicit_value)
		return (struct piece){.term = indirect_operand(&machine, first)};
	if (attribute &&
	    (first->atom == DW_OP_implicit_pointer || first->atom == DW_OP_GNU_implicit_pointer))
		return implicit_pointer(frame, attribute, first);

	struct stack_machine narrow = machine;
	const struct term *term = run(&machine, first, end);

	/*
	 * GCC and Clang describe `n >> 1` on an int with a 64-bit shift, which is wrong for a
	 * negative one, and a narrowed long in the same words. The value stands only where both
	 * readings agree.
	 */
	if (machine.met_width && machine.is_value && size && size <= 8 &&
	    (size <= 4 || ends_by_widening(first, end))) {
		narrow.is_narrow = true;
		term = term_operate(
			OPERATION_PROVIDED, term,
			term_operate(OPERATION_EQUAL, term_extend(term, 8 * size, false),
				     term_extend(run(&narrow, first, end), 8 * size, false)));
	}
	return (struct piece){.term = term, .in_memory = !machine.is_value};
}

/* In 32-bit code, compilers name one register for a 64-bit value whose upper half is not needed. */
static uint64_t bits_described(const struct frame_state *frame, const struct piece *piece,
			       const Dwarf_Op *first, const Dwarf_Op *end)
{
	if (piece->in_memory || piece->term->kind == TERM_CONSTANT ||
	    piece->term->kind == TERM_UNKNOWN || ends_by_widening(first, end))
		return LOCATION_MAX_BITS;
	return UINT64_C(8) * frame->context->arch->word_size;
}

bool expression_uses(const struct expression *expression, unsigned atom)
{
	for (size_t i = 0; i < expression->count; i++)
		if (expression->operations[i].atom == atom)
			return true;
	return false;
}

struct location expression_evaluate(const struct frame_state *frame,
				    const struct expression *expression)
{
	Dwarf_Attribute *attribute = expression->attribute;
	const Dwarf_Op *first = expression->operations;
	const Dwarf_Op *limit = first + expression->count;
	struct piece pieces[MAX_PIECES];
	unsigned used = 0;
	uint64_t offset = 0;
	Dwarf_Block block;

	if (attribute && expression->count == 1 && first->atom == DW_OP_implicit_value &&
	    dwarf_getlocation_implicit_value(attribute, first, &block) == 0)
		return location_of_bytes(frame->arena, block.data, block.length);
	for (const Dwarf_Op *end = first; end < limit && used < MAX_PIECES; end++) {
		if (end->atom != DW_OP_piece && end->atom != DW_OP_bit_piece)
			continue;

		struct piece piece = evaluate_piece(frame, expression, first, end,
						    end->atom == DW_OP_piece ? end->number : 0);
		piece.bit_offset = offset;
		piece.bit_size =
			MIN(end->number, LOCATION_MAX_BITS) * (end->atom == DW_OP_piece ? 8 : 1);
		if (end->atom == DW_OP_bit_piece && end->number2)
			piece.term = piece.in_memory ? term_unknown(frame->arena, not_understood)
						     : term_with(OPERATION_SHIFT_RIGHT, piece.term,
								 end->number2);
		offset += piece.bit_size;
		piece.bit_size = MIN(piece.bit_size, bits_described(frame, &piece, first, end));
		pieces[used++] = piece;
		first = end + 1;
	}
	if (!used) {
		*pieces = evaluate_piece(frame, expression, first, limit, expression->size);
		pieces->bit_size = bits_described(frame, pieces, first, limit);
		used = 1;
	}
	return location_of_pieces(frame->arena, pieces, used);
}

/*
 * An expression is worked out with the registers left as unknowns. The one address that is known is
 * the instruction's own, which x86's PLT uses to describe all of its entries in one row.
 */
#include "resolver/unwind/cfi_row.h"

#include <dwarf.h>

#define DEEPEST_STACK 8
#define LONGEST_EXPRESSION 64

enum {
	BASE_NONE = -1,
	BASE_CFA = -2,
};

/* `base` + `offset`, or if it is indirect, the word there + `addend`. */
struct cfi_value {
	int base;
	bool is_indirect;
	uint64_t offset, addend;
};

struct cfi_machine {
	const struct arch *arch;
	uint64_t address;
	bool used_address;
	unsigned depth;
	struct cfi_value stack[DEEPEST_STACK];
};

static bool push(struct cfi_machine *machine, int base, uint64_t offset)
{
	if (machine->depth == DEEPEST_STACK)
		return false;
	machine->stack[machine->depth++] = (struct cfi_value){.base = base, .offset = offset};
	return true;
}

static bool push_register(struct cfi_machine *machine, uint64_t number, uint64_t offset)
{
	const struct arch *arch = machine->arch;
	int base = arch_dwarf_register(arch, number);

	if (base == NO_REGISTER)
		return false;
	if (!g_str_equal(arch->registers[base], arch->program_counter))
		return push(machine, base, offset);
	machine->used_address = true;
	return push(machine, BASE_NONE, machine->address + offset);
}

static bool combine(struct cfi_machine *machine, uint8_t operation)
{
	if (machine->depth < 2 || machine->stack[machine->depth - 1].base != BASE_NONE)
		return false;

	uint64_t right = machine->stack[--machine->depth].offset;
	struct cfi_value *value = &machine->stack[machine->depth - 1];
	uint64_t *left = value->is_indirect ? &value->addend : &value->offset;

	if (operation == DW_OP_plus || operation == DW_OP_minus)
		*left += operation == DW_OP_plus ? right : -right;
	else if (value->base == BASE_NONE && operation == DW_OP_and)
		*left &= right;
	else if (value->base == BASE_NONE && operation == DW_OP_ge)
		*left = (int64_t)*left >= (int64_t)right;
	else if (value->base == BASE_NONE && operation == DW_OP_shl && right < 64)
		*left <<= right;
	else
		return false;
	return true;
}

static bool dereference(struct cfi_machine *machine)
{
	struct cfi_value *value = machine->depth ? &machine->stack[machine->depth - 1] : NULL;

	if (!value || value->base == BASE_NONE || value->is_indirect)
		return false;
	value->is_indirect = true;
	return true;
}

static bool operate(struct cfi_machine *machine, struct cfi_bytes *bytes)
{
	uint8_t operation = cfi_number(bytes, 1);
	uint64_t number;

	switch (operation) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, BASE_NONE, operation - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_const8s: {
		unsigned size = 1U << (operation - DW_OP_const1u) / 2;

		number = operation & 1 ? cfi_signed_number(bytes, size) : cfi_number(bytes, size);
		return push(machine, BASE_NONE, number);
	}
	case DW_OP_constu:
		return push(machine, BASE_NONE, cfi_unsigned(bytes));
	case DW_OP_consts:
		return push(machine, BASE_NONE, cfi_signed(bytes));
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, operation - DW_OP_breg0, cfi_signed(bytes));
	case DW_OP_bregx:
		number = cfi_unsigned(bytes);
		return push_register(machine, number, cfi_signed(bytes));
	case DW_OP_plus_uconst:
		return push(machine, BASE_NONE, cfi_unsigned(bytes)) &&
		       combine(machine, DW_OP_plus);
	case DW_OP_deref:
		return dereference(machine);
	case DW_OP_drop:
		return machine->depth && machine->depth--;
	default:
		return combine(machine, operation);
	}
}

static bool fits(uint64_t offset)
{
	return code_signed(offset, 32) == offset;
}

/* Its base is BASE_NONE if a rule cannot hold it. */
static struct cfi_value evaluate(struct cfi_machine *machine, const struct cfi_cell *cell,
				 bool has_cfa)
{
	struct cfi_bytes bytes = {cell->expression, cell->expression + cell->number, false};
	bool is_known = cell->number <= LONGEST_EXPRESSION;

	machine->depth = 0;
	if (has_cfa)
		push(machine, BASE_CFA, 0);
	while (is_known && bytes.at < bytes.end)
		is_known = operate(machine, &bytes) && !bytes.is_cut;

	const struct cfi_value *top = machine->depth ? &machine->stack[machine->depth - 1] : NULL;
	return is_known && top && fits(top->offset) && fits(top->addend)
		       ? *top
		       : (struct cfi_value){.base = BASE_NONE};
}

static bool set_cfa(struct cfi_machine *machine, const struct cfi_row *row,
		    struct unwind_rule *rule)
{
	struct cfi_value cfa = {.base = BASE_NONE, .offset = row->cfa_offset};

	if (row->cfa.kind == CELL_EXPRESSION)
		cfa = evaluate(machine, &row->cfa, false);
	else if (row->cfa.kind == CELL_REGISTER)
		cfa.base = arch_dwarf_register(machine->arch, row->cfa.number);
	rule->cfa_base = cfa.base;
	rule->cfa_is_indirect = cfa.is_indirect;
	rule->cfa_offset = (int32_t)cfa.offset;
	rule->cfa_addend = (int32_t)cfa.addend;
	return cfa.base >= 0 && fits(cfa.offset);
}

static struct saved_register saved_at(struct cfi_value address)
{
	if (address.base == BASE_NONE || address.is_indirect || !fits(address.offset))
		return (struct saved_register){0};
	if (address.base == BASE_CFA)
		return (struct saved_register){SAVED_AT_CFA, 0, (int32_t)address.offset};
	return (struct saved_register){SAVED_AT_REGISTER, address.base, (int32_t)address.offset};
}

static struct saved_register saved_in(const struct arch *arch, uint64_t number)
{
	if (arch_dwarf_register(arch, number) == NO_REGISTER)
		return (struct saved_register){0};
	return (struct saved_register){SAVED_IN_REGISTER, number, 0};
}

/* `own` is the register whose column it is. */
static struct saved_register saved_by(struct cfi_machine *machine, const struct cfi_cell *cell,
				      int own)
{
	switch (cell->kind) {
	case CELL_SAME:
		return saved_in(machine->arch, own);
	case CELL_REGISTER:
		return saved_in(machine->arch, cell->number);
	case CELL_OFFSET:
		return saved_at((struct cfi_value){.base = BASE_CFA, .offset = cell->number});
	case CELL_EXPRESSION:
		return saved_at(evaluate(machine, cell, true));
	default:
		return (struct saved_register){0};
	}
}

/* In longjmp and setcontext, the CFA is only the address of the saved registers. */
static bool cfa_is_stack_pointer(struct cfi_machine *machine, const struct cfi_cell *cell,
				 const struct unwind_rule *rule)
{
	if (cell->kind == CELL_SAME || (cell->kind == CELL_VALUE_OFFSET && !cell->number))
		return true;

	struct saved_register saved = saved_by(machine, cell, NO_REGISTER);
	return saved.kind == SAVED_AT_REGISTER && rule->cfa_is_indirect && !rule->cfa_addend &&
	       saved.base == rule->cfa_base && saved.offset == rule->cfa_offset;
}

static struct unwind_rule rule_of(struct cfi_machine *machine, const struct cfi_row *row,
				  bool is_signal)
{
	const struct arch *arch = machine->arch;
	const int own[UNWOUND_REGISTERS] = {arch->link_register, arch->cfa_bases[0],
					    arch->cfa_bases[1], arch->link_register};
	struct unwind_rule rule = {.kind = is_signal ? UNWIND_SIGNAL : UNWIND_CALL,
				   .word_size = arch->word_size};

	if (row->cells[UNWOUND_PC].kind == CELL_UNDEFINED)
		return (struct unwind_rule){.kind = UNWIND_OUTERMOST};
	for (unsigned i = 0; i < (is_signal ? UNWOUND_REGISTERS : UNWOUND_LINK); i++)
		if (i != UNWOUND_LINK || row->cells[i].kind != CELL_SAME)
			rule.saved[i] = saved_by(machine, &row->cells[i], own[i]);
	if (!set_cfa(machine, row, &rule) || rule.saved[UNWOUND_PC].kind == SAVED_NOWHERE ||
	    !cfa_is_stack_pointer(machine, &row->cells[COLUMN_STACK_POINTER], &rule))
		return (struct unwind_rule){0};
	return rule;
}

void cfi_row_add(struct rule_map *map, const struct cfi_row *row, bool is_signal, uint64_t start,
		 uint64_t end)
{
	struct cfi_machine machine;

	machine.arch = map->arch;
	while (start < end && map->budget) {
		machine.address = start;
		machine.used_address = false;

		struct unwind_rule rule = rule_of(&machine, row, is_signal);
		uint64_t next = machine.used_address ? start + 1 : end;

		rule_map_add(map, start, next, &rule);
		start = next;
	}
}

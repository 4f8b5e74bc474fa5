#include "resolver/unwind/cfi_program.h"

#include <dwarf.h>

#define MOST_REMEMBERED 16
#define OPERAND_BITS 0x3f
#define NEGATE_RA_STATE_WITH_PC 0x2c

struct cfi_run {
	struct rule_map *map;
	const struct cfi_common *common;
	struct cfi_bytes program;
	uint64_t address, end;
	uint64_t registers[COLUMNS];
	struct cfi_row row;
	unsigned depth;
	struct cfi_row *remembered;
};

static bool advance(struct cfi_run *run, uint64_t steps)
{
	uint64_t next =
		run->address + MIN(steps * run->common->code_alignment, run->end - run->address);

	cfi_row_add(run->map, &run->row, run->common->is_signal, run->address, next);
	run->address = next;
	return true;
}

static bool set(struct cfi_run *run, uint64_t number, struct cfi_cell cell)
{
	for (unsigned i = 0; i < COLUMNS; i++)
		if (run->registers[i] == number)
			run->row.cells[i] = cell;
	return true;
}

static bool restore(struct cfi_run *run, uint64_t number)
{
	for (unsigned i = 0; i < COLUMNS; i++)
		if (run->registers[i] == number)
			run->row.cells[i] = run->common->initial.cells[i];
	return true;
}

static struct cfi_cell factored(const struct cfi_run *run, enum cfi_cell_kind kind, uint64_t offset)
{
	return (struct cfi_cell){kind, offset * run->common->data_alignment, NULL};
}

static struct cfi_cell take_expression(struct cfi_run *run, enum cfi_cell_kind kind)
{
	struct cfi_bytes bytes = cfi_take(&run->program, cfi_unsigned(&run->program));

	return (struct cfi_cell){kind, bytes.end - bytes.at, bytes.at};
}

static bool change_register(struct cfi_run *run, uint8_t operation)
{
	struct cfi_bytes *program = &run->program;
	uint64_t number = cfi_unsigned(program);

	switch (operation) {
	case DW_CFA_offset_extended:
		return set(run, number, factored(run, CELL_OFFSET, cfi_unsigned(program)));
	case DW_CFA_offset_extended_sf:
		return set(run, number, factored(run, CELL_OFFSET, cfi_signed(program)));
	case DW_CFA_GNU_negative_offset_extended:
		return set(run, number, factored(run, CELL_OFFSET, -cfi_unsigned(program)));
	case DW_CFA_val_offset:
		return set(run, number, factored(run, CELL_VALUE_OFFSET, cfi_unsigned(program)));
	case DW_CFA_val_offset_sf:
		return set(run, number, factored(run, CELL_VALUE_OFFSET, cfi_signed(program)));
	case DW_CFA_restore_extended:
		return restore(run, number);
	case DW_CFA_undefined:
		return set(run, number, (struct cfi_cell){.kind = CELL_UNDEFINED});
	case DW_CFA_same_value:
		return set(run, number, (struct cfi_cell){.kind = CELL_SAME});
	case DW_CFA_register:
		return set(run, number,
			   (struct cfi_cell){CELL_REGISTER, cfi_unsigned(program), NULL});
	case DW_CFA_expression:
		return set(run, number, take_expression(run, CELL_EXPRESSION));
	case DW_CFA_val_expression:
		return set(run, number, take_expression(run, CELL_VALUE_EXPRESSION));
	default:
		return false;
	}
}

/* After an expression, handwritten code names a register again and means the offset from before. */
static bool change_cfa(struct cfi_run *run, uint8_t operation)
{
	struct cfi_bytes *program = &run->program;
	struct cfi_row *row = &run->row;

	if (operation == DW_CFA_def_cfa_expression)
		row->cfa = take_expression(run, CELL_EXPRESSION);
	else if (operation != DW_CFA_def_cfa_offset && operation != DW_CFA_def_cfa_offset_sf)
		row->cfa = (struct cfi_cell){CELL_REGISTER, cfi_unsigned(program), NULL};
	if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_offset)
		row->cfa_offset = cfi_unsigned(program);
	if (operation == DW_CFA_def_cfa_sf || operation == DW_CFA_def_cfa_offset_sf)
		row->cfa_offset = cfi_signed(program) * run->common->data_alignment;
	return true;
}

static bool step(struct cfi_run *run)
{
	struct cfi_bytes *program = &run->program;
	uint8_t operation = cfi_number(program, 1);
	uint8_t operand = operation & OPERAND_BITS;

	switch (operation) {
	case DW_CFA_advance_loc ... DW_CFA_advance_loc + OPERAND_BITS:
		return advance(run, operand);
	case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4: {
		uint64_t steps = cfi_number(program, 1U << (operation - DW_CFA_advance_loc1));

		return advance(run, steps);
	}
	case DW_CFA_offset ... DW_CFA_offset + OPERAND_BITS:
		return set(run, operand, factored(run, CELL_OFFSET, cfi_unsigned(program)));
	case DW_CFA_restore ... DW_CFA_restore + OPERAND_BITS:
		return restore(run, operand);
	case DW_CFA_def_cfa ... DW_CFA_def_cfa_expression:
	case DW_CFA_def_cfa_sf ... DW_CFA_def_cfa_offset_sf:
		return change_cfa(run, operation);
	case DW_CFA_remember_state:
		if (run->depth == MOST_REMEMBERED)
			return false;
		run->remembered[run->depth++] = run->row;
		return true;
	case DW_CFA_restore_state:
		if (!run->depth)
			return false;
		run->row = run->remembered[--run->depth];
		return true;
	case DW_CFA_GNU_args_size:
		cfi_unsigned(program);
		return true;
	case DW_CFA_AARCH64_negate_ra_state: /* whoever unwinds strips the signatures */
	case NEGATE_RA_STATE_WITH_PC:
		return run->map->arch->signs_returns;
	case DW_CFA_nop:
		return true;
	default:
		return change_register(run, operation);
	}
}

static bool finish(struct cfi_run *run)
{
	const struct arch *arch = run->map->arch;
	struct cfi_row remembered[MOST_REMEMBERED];
	bool is_understood = rule_map_spend(run->map, run->program.end - run->program.at);

	run->registers[UNWOUND_PC] = run->common->return_column;
	run->registers[UNWOUND_FRAME_POINTER] = arch->cfa_bases[0];
	run->registers[UNWOUND_BASE_POINTER] = arch->cfa_bases[1];
	run->registers[UNWOUND_LINK] = arch->link_register;
	run->registers[COLUMN_STACK_POINTER] = arch->stack_pointer;
	run->remembered = remembered;
	while (is_understood && run->program.at < run->program.end)
		is_understood = step(run) && !run->program.is_cut;
	run->remembered = NULL;
	return is_understood;
}

bool cfi_run_initial(struct rule_map *map, struct cfi_common *common, struct cfi_bytes program)
{
	struct cfi_run run = {
		.map = map, .common = common, .program = program, .row.cfa.kind = CELL_UNDEFINED};
	bool is_understood = finish(&run);

	common->initial = run.row;
	return is_understood;
}

void cfi_run(struct rule_map *map, const struct cfi_common *common, struct cfi_bytes program,
	     uint64_t start, uint64_t end)
{
	struct cfi_run run = {.map = map,
			      .common = common,
			      .program = program,
			      .address = start,
			      .end = end,
			      .row = common->initial};

	if (finish(&run))
		cfi_row_add(map, &run.row, common->is_signal, run.address, end);
	else
		rule_map_add(map, run.address, end, &(struct unwind_rule){0});
}

/*
 * Linux 5.10's BPF has no signed division, no extension by the sign and no comparison that gives a
 * number, and its shifts take their count modulo 64. These are made of masks here, and not of
 * branches, since the verifier would follow each combination of those.
 */
#include "fs/engine/compile/value/operation_code.h"

#define BITS 64

/* The instruction that does the operation, or its main part. */
static uint8_t instruction_of(enum operation operation)
{
	static const uint8_t instructions[OPERATION_PROVIDED + 1] = {
		[OPERATION_ADD] = BPF_ADD,
		[OPERATION_SUBTRACT] = BPF_SUB,
		[OPERATION_MULTIPLY] = BPF_MUL,
		[OPERATION_DIVIDE] = BPF_DIV,
		[OPERATION_DIVIDE_SIGNED] = BPF_DIV,
		[OPERATION_REMAINDER] = BPF_MOD,
		[OPERATION_REMAINDER_SIGNED] = BPF_MOD,
		[OPERATION_AND] = BPF_AND,
		[OPERATION_OR] = BPF_OR,
		[OPERATION_XOR] = BPF_XOR,
		[OPERATION_SHIFT_LEFT] = BPF_LSH,
		[OPERATION_SHIFT_RIGHT] = BPF_RSH,
		[OPERATION_SHIFT_RIGHT_SIGNED] = BPF_ARSH,
		[OPERATION_EXTEND] = BPF_RSH,
		[OPERATION_EXTEND_SIGNED] = BPF_ARSH,
	};

	return instructions[operation];
}

/* A mask is all ones where its condition holds, and 0 elsewhere. */
static void mask_negative(struct code *code, enum bpf_register mask, enum bpf_register number)
{
	emit_move(code, mask, number);
	emit_alu_constant(code, BPF_ARSH, mask, BITS - 1);
}

static void mask_not_zero(struct code *code, enum bpf_register mask, enum bpf_register number)
{
	emit_constant(code, mask, 0);
	emit_alu(code, BPF_SUB, mask, number);
	emit_alu(code, BPF_OR, mask, number);
	emit_alu_constant(code, BPF_ARSH, mask, BITS - 1);
}

/* R2 is the mask for a count in R1 of less than 64. */
static void mask_small_count(struct code *code)
{
	emit_move(code, R2, R1);
	emit_alu_constant(code, BPF_RSH, R2, 6);
	emit_alu_constant(code, BPF_SUB, R2, 1);
	emit_alu_constant(code, BPF_ARSH, R2, BITS - 1);
}

static void negate_where(struct code *code, enum bpf_register number, enum bpf_register mask)
{
	emit_alu(code, BPF_XOR, number, mask);
	emit_alu(code, BPF_SUB, number, mask);
}

static void emit_signed_division(struct code *code, enum operation operation)
{
	mask_negative(code, R2, R0);
	mask_negative(code, R3, R1);
	negate_where(code, R0, R2);
	negate_where(code, R1, R3);
	emit_alu(code, instruction_of(operation), R0, R1);
	if (operation == OPERATION_DIVIDE_SIGNED)
		emit_alu(code, BPF_XOR, R2, R3);
	negate_where(code, R0, R2);
}

static void emit_shift(struct code *code, enum operation operation)
{
	mask_small_count(code);
	if (operation == OPERATION_SHIFT_RIGHT_SIGNED) {
		emit_alu_constant(code, BPF_XOR, R2, -1);
		emit_alu(code, BPF_OR, R1, R2);
	} else {
		emit_alu(code, BPF_AND, R0, R2);
	}
	emit_alu_constant(code, BPF_AND, R1, BITS - 1);
	emit_alu(code, instruction_of(operation), R0, R1);
}

static void emit_extension(struct code *code, enum operation operation)
{
	mask_not_zero(code, R3, R1);
	emit_alu(code, BPF_AND, R0, R3);
	mask_small_count(code);
	emit_constant(code, R3, BITS);
	emit_alu(code, BPF_SUB, R3, R1);
	emit_alu(code, BPF_AND, R3, R2);
	emit_alu_constant(code, BPF_AND, R3, BITS - 1);
	emit_alu(code, BPF_LSH, R0, R3);
	emit_alu(code, instruction_of(operation), R0, R3);
}

static void emit_equal(struct code *code)
{
	emit_alu(code, BPF_XOR, R1, R0);
	mask_not_zero(code, R0, R1);
	emit_alu_constant(code, BPF_ADD, R0, 1);
}

/* Where the top bits differ, one of them is the answer. Elsewhere the difference's is. */
static void emit_less(struct code *code, bool is_signed)
{
	emit_move(code, R2, R0);
	emit_alu(code, BPF_XOR, R2, R1);
	emit_move(code, R3, is_signed ? R0 : R1);
	emit_alu(code, BPF_SUB, R0, R1);
	emit_alu(code, BPF_XOR, R3, R0);
	emit_alu(code, BPF_AND, R3, R2);
	emit_alu(code, BPF_XOR, R0, R3);
	emit_alu_constant(code, BPF_RSH, R0, BITS - 1);
}

static void emit_minimum(struct code *code)
{
	emit_move(code, R4, R0);
	emit_alu(code, BPF_XOR, R4, R1);
	emit_less(code, false);
	emit_alu_constant(code, BPF_NEG, R0, 0);
	emit_alu(code, BPF_AND, R0, R4);
	emit_alu(code, BPF_XOR, R0, R1);
}

void emit_operation(struct code *code, enum operation operation, struct label fault)
{
	if (operation == OPERATION_BELOW)
		emit_branch(code, BPF_JGE, R0, R1, fault);
	else if (!operation_apply(operation, 0, 0, &(uint64_t){0}))
		emit_branch_constant(code, BPF_JEQ, R1, 0, fault);
	switch (operation) {
	case OPERATION_DIVIDE_SIGNED:
	case OPERATION_REMAINDER_SIGNED:
		emit_signed_division(code, operation);
		break;
	case OPERATION_SHIFT_LEFT:
	case OPERATION_SHIFT_RIGHT:
	case OPERATION_SHIFT_RIGHT_SIGNED:
		emit_shift(code, operation);
		break;
	case OPERATION_EXTEND:
	case OPERATION_EXTEND_SIGNED:
		emit_extension(code, operation);
		break;
	case OPERATION_REVERSE_BYTES:
		emit_reverse_bytes(code, R0);
		emit_shift(code, OPERATION_SHIFT_RIGHT);
		break;
	case OPERATION_EQUAL:
		emit_equal(code);
		break;
	case OPERATION_LESS:
	case OPERATION_LESS_SIGNED:
		emit_less(code, operation == OPERATION_LESS_SIGNED);
		break;
	case OPERATION_MINIMUM:
		emit_minimum(code);
		break;
	case OPERATION_BELOW:
	case OPERATION_PROVIDED:
		break;
	default:
		emit_alu(code, instruction_of(operation), R0, R1);
	}
}

/* False if the constant does not make it any simpler. */
static bool emit_immediate(struct code *code, enum operation operation, int32_t right)
{
	switch (operation) {
	case OPERATION_SHIFT_LEFT:
	case OPERATION_SHIFT_RIGHT:
	case OPERATION_SHIFT_RIGHT_SIGNED:
		if (right < 0 || right >= BITS)
			return false;
		break;
	case OPERATION_EXTEND:
	case OPERATION_EXTEND_SIGNED:
		if (right <= 0 || right >= BITS)
			return false;
		right = BITS - right;
		emit_alu_constant(code, BPF_LSH, R0, right);
		break;
	case OPERATION_ADD:
	case OPERATION_SUBTRACT:
	case OPERATION_MULTIPLY:
	case OPERATION_AND:
	case OPERATION_OR:
	case OPERATION_XOR:
		break;
	default:
		return false;
	}
	emit_alu_constant(code, instruction_of(operation), R0, right);
	return true;
}

void emit_operation_constant(struct code *code, enum operation operation, uint64_t right,
			     struct label fault)
{
	if ((int64_t)right == (int32_t)right && emit_immediate(code, operation, (int32_t)right))
		return;
	emit_constant(code, R1, right);
	emit_operation(code, operation, fault);
}

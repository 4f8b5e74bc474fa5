#include "fs/engine/compile/filter/floats.h"

#include "fs/engine/compile/filter/outcome.h"

#define SINGLE_FRACTION 23 /* bits */
#define DOUBLE_FRACTION 52
#define SINGLE_BIAS 127
#define DOUBLE_BIAS 1023
#define EXTRA_FRACTION (DOUBLE_FRACTION - SINGLE_FRACTION)

#define SIGN R5 /* 0 or -1 */

int64_t rank_of_infinity(unsigned size)
{
	return size == sizeof(float) ? 0xffLL << SINGLE_FRACTION : 0x7ffLL << DOUBLE_FRACTION;
}

uint64_t bits_of_rank(int64_t rank, unsigned size)
{
	return rank < 0 ? 1ULL << (8 * size - 1) | -rank : (uint64_t)rank;
}

static void emit_apply_sign(struct code *code, enum bpf_register number)
{
	emit_alu(code, BPF_XOR, number, SIGN);
	emit_alu(code, BPF_SUB, number, SIGN);
}

/* Shifts right by R2, from 1 to 63, and rounds to the nearest number, or else to the even one. */
static void emit_round(struct code *code, enum bpf_register number)
{
	emit_constant(code, R3, 64);
	emit_alu(code, BPF_SUB, R3, R2);
	emit_move(code, R4, number);
	emit_alu(code, BPF_LSH, R4, R3);
	emit_alu_constant(code, BPF_RSH, R4, 1); /* what is dropped, with a half at bit 62 */
	emit_alu(code, BPF_RSH, number, R2);

	emit_move(code, R3, number);
	emit_alu_constant(code, BPF_AND, R3, 1);
	emit_alu(code, BPF_ADD, R4, R3);
	emit_constant(code, R3, (1ULL << 62) - 1);
	emit_alu(code, BPF_ADD, R4, R3);
	emit_alu_constant(code, BPF_RSH, R4, 63);
	emit_alu(code, BPF_ADD, number, R4);
}

/*
 * Makes a double of `number` times 2 to the `exponent`. The significand's top bit is added to the
 * exponent's field, and so is a carry from rounding. Branches would give the verifier 64 paths.
 */
static void emit_make_double(struct code *code, enum bpf_register number, int exponent)
{
	struct label done = code_label(code);

	emit_branch_constant(code, BPF_JEQ, number, 0, done);
	emit_constant(code, R1, exponent + 63 + DOUBLE_BIAS - 1);
	for (int power = 5; power >= 0; power--) {
		emit_move(code, R0, number);
		emit_alu_constant(code, BPF_RSH, R0, 64 - (1 << power));
		emit_alu_constant(code, BPF_SUB, R0, 1);
		emit_alu_constant(code, BPF_RSH, R0, 63); /* whether so many top bits are clear */
		emit_alu_constant(code, BPF_LSH, R0, power);
		emit_alu(code, BPF_LSH, number, R0);
		emit_alu(code, BPF_SUB, R1, R0);
	}
	emit_constant(code, R2, 63 - DOUBLE_FRACTION);
	emit_round(code, number);
	emit_alu_constant(code, BPF_LSH, R1, DOUBLE_FRACTION);
	emit_alu(code, BPF_ADD, number, R1);
	code_place(code, done);
}

static void emit_widen(struct code *code, enum bpf_register number)
{
	struct label finite = code_label(code), subnormal = code_label(code);
	struct label done = code_label(code);

	emit_branch_wide(code, BPF_JLT, number, rank_of_infinity(sizeof(float)), finite);
	emit_constant(code, number, rank_of_infinity(sizeof(double)));
	emit_jump(code, done);

	code_place(code, finite);
	emit_branch_constant(code, BPF_JLT, number, 1 << SINGLE_FRACTION, subnormal);
	emit_alu_constant(code, BPF_LSH, number, EXTRA_FRACTION);
	emit_constant(code, R0, (uint64_t)(DOUBLE_BIAS - SINGLE_BIAS) << DOUBLE_FRACTION);
	emit_alu(code, BPF_ADD, number, R0);
	emit_jump(code, done);

	code_place(code, subnormal);
	emit_make_double(code, number, 1 - SINGLE_BIAS - SINGLE_FRACTION);
	code_place(code, done);
}

static void emit_at_most(struct code *code, enum bpf_register number, int32_t most)
{
	struct label done = code_label(code);

	emit_branch_constant(code, BPF_JLE, number, most, done);
	emit_constant(code, number, most);
	code_place(code, done);
}

static void emit_narrow(struct code *code, enum bpf_register number)
{
	struct label normal = code_label(code);

	emit_move(code, R1, number);
	emit_alu_constant(code, BPF_RSH, R1, DOUBLE_FRACTION);
	emit_alu_constant(code, BPF_SUB, R1, DOUBLE_BIAS - SINGLE_BIAS + 1);
	emit_constant(code, R2, EXTRA_FRACTION);
	emit_branch_constant(code, BPF_JSGE, R1, 0, normal);
	emit_alu(code, BPF_SUB, R2, R1); /* a subnormal single has fewer bits */
	emit_constant(code, R1, 0);
	emit_at_most(code, R2, 63);

	code_place(code, normal);
	emit_constant(code, R0, (1ULL << DOUBLE_FRACTION) - 1);
	emit_alu(code, BPF_AND, number, R0);
	emit_alu_constant(code, BPF_ADD, R0, 1);
	emit_alu(code, BPF_OR, number, R0);
	emit_round(code, number);
	emit_alu_constant(code, BPF_LSH, R1, SINGLE_FRACTION);
	emit_alu(code, BPF_ADD, number, R1);
	emit_at_most(code, number, rank_of_infinity(sizeof(float)));
}

static void emit_split_float(struct code *code, enum bpf_register number, unsigned size,
			     struct label not_a_number)
{
	int unused_bits = 64 - 8 * size;

	emit_move(code, SIGN, number);
	emit_alu_constant(code, BPF_LSH, SIGN, unused_bits);
	emit_alu_constant(code, BPF_ARSH, SIGN, 63);
	emit_alu_constant(code, BPF_LSH, number, unused_bits + 1);
	emit_alu_constant(code, BPF_RSH, number, unused_bits + 1);
	emit_branch_wide(code, BPF_JGT, number, rank_of_infinity(size), not_a_number);
}

static void emit_split_integer(struct code *code, enum bpf_register number, bool is_signed)
{
	if (is_signed) {
		emit_move(code, SIGN, number);
		emit_alu_constant(code, BPF_ARSH, SIGN, 63);
		emit_apply_sign(code, number);
	} else {
		emit_constant(code, SIGN, 0);
	}
	emit_make_double(code, number, 0);
}

void emit_rank(struct code *code, const struct side *side, unsigned size, enum bpf_register to,
	       struct label not_a_number)
{
	bool is_float = side->value.kind == FIELD_FLOAT;
	unsigned own_size = is_float ? side->place.size : sizeof(double);

	emit_side_number(code, side, to);
	if (is_float)
		emit_split_float(code, to, own_size, not_a_number);
	else
		emit_split_integer(code, to, field_value_is_signed(&side->value));
	if (own_size < size)
		emit_widen(code, to);
	if (own_size > size)
		emit_narrow(code, to);
	emit_apply_sign(code, to);
}

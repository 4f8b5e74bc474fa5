#include "arch/x86/usage.h"

#include "arch/x86/decode.h"

#define UPDATES (USAGE_READS | USAGE_WRITES)

enum {
	AX = 0,
	DX = 2,
};

/* What an opcode does with the two operands of its ModRM byte, where they are integer registers. */
struct instruction_operands {
	unsigned reg, rm;
};

static bool is_arithmetic(unsigned opcode)
{
	return opcode < 0x40 && (opcode & 7) < 6;
}

/* add, or, adc, sbb, and, sub, xor and cmp, in that order. */
static unsigned arithmetic_usage(unsigned operation)
{
	return operation == 7 ? USAGE_READS : UPDATES;
}

static bool find_operands(const struct x86_decoding *decoding, unsigned opcode,
			  struct instruction_operands *operands)
{
	unsigned extension = modrm_extension(decoding);

	switch (opcode) {
	case 0x00 ... 0x3f:
		*operands = opcode & 2
				    ? (struct instruction_operands){arithmetic_usage(opcode >> 3),
								    USAGE_READS}
				    : (struct instruction_operands){USAGE_READS,
								    arithmetic_usage(opcode >> 3)};
		return is_arithmetic(opcode) && (opcode & 7) < 4;
	case 0x80 ... 0x83:
		operands->rm = arithmetic_usage(extension);
		return true;
	case 0x84 ... 0x85: /* test, bt */
	case 0x1a3:
		*operands = (struct instruction_operands){USAGE_READS, USAGE_READS};
		return true;
	case 0x88 ... 0x89: /* mov */
		*operands = (struct instruction_operands){USAGE_READS, USAGE_WRITES};
		return true;
	case 0x63: /* mov and its extending forms, lea, imul by a constant, counts of bits */
	case 0x69:
	case 0x6b:
	case 0x8a ... 0x8b:
	case 0x8d:
	case 0x1b6 ... 0x1b8:
	case 0x1bc ... 0x1bf:
		*operands = (struct instruction_operands){USAGE_WRITES, USAGE_READS};
		return true;
	case 0x140 ... 0x14f: /* cmov, imul */
	case 0x1af:
		*operands = (struct instruction_operands){UPDATES, USAGE_READS};
		return true;
	case 0xc0 ... 0xc1: /* shifts */
	case 0xd0 ... 0xd3:
		operands->rm = UPDATES;
		return true;
	case 0xf6 ... 0xf7: /* not and neg; test, mul and div */
		operands->rm = extension / 2 == 1 ? UPDATES : USAGE_READS;
		return true;
	case 0xfe ... 0xff: /* inc and dec; call, jmp and push */
		operands->rm = extension < 2 ? UPDATES : USAGE_READS;
		return true;
	case 0xc6 ... 0xc7: /* mov of a constant, set */
	case 0x190 ... 0x19f:
		operands->rm = USAGE_WRITES;
		return true;
	case 0x12a: /* to a vector register; bt with a constant */
	case 0x16e:
	case 0x1ba:
		operands->rm = USAGE_READS;
		return true;
	case 0x12c ... 0x12d: /* from a vector register */
	case 0x150:
	case 0x1d7:
		operands->reg = USAGE_WRITES;
		return true;
	default:
		return false;
	}
}

static unsigned extended(const struct x86_decoding *decoding, unsigned field, unsigned rex_bit)
{
	return (field & 7) + (decoding->rex & rex_bit ? 8 : 0);
}

static bool address_uses(const struct x86_decoding *decoding, unsigned wanted)
{
	if ((decoding->modrm & 7) != 4)
		return extended(decoding, decoding->modrm, REX_BASE) == wanted;
	return extended(decoding, decoding->sib, REX_BASE) == wanted ||
	       extended(decoding, decoding->sib >> 3, REX_INDEX) == wanted;
}

static unsigned usage_by_modrm(const struct x86_decoding *decoding, unsigned opcode,
			       struct instruction_operands operands, unsigned wanted)
{
	bool is_direct = decoding->modrm >> 6 == 3;
	bool is_reg = extended(decoding, modrm_extension(decoding), REX_REGISTER) == wanted;
	bool is_rm = is_direct && extended(decoding, decoding->modrm, REX_BASE) == wanted;
	unsigned usage = (is_reg ? operands.reg : 0) | (is_rm ? operands.rm : 0);

	/* sbb, sub and xor of a register with itself do not depend on it. */
	if (is_reg && is_rm && opcode < 0x40 && is_among(opcode >> 3, "\3\5\6"))
		return USAGE_WRITES;
	/* A load is kept for its own sake if it is volatile. */
	if (!is_direct && usage == USAGE_WRITES && opcode != 0x8d)
		usage = USAGE_SPOILS;
	if (!is_direct && address_uses(decoding, wanted))
		usage |= USAGE_READS;
	if ((opcode == 0xf6 || opcode == 0xf7) && modrm_extension(decoding) >= 4 &&
	    (wanted == AX || wanted == DX))
		usage |= USAGE_SPOILS | (wanted == AX ? USAGE_READS : 0);
	return usage;
}

static unsigned usage_by_opcode(const struct x86_decoding *decoding, unsigned opcode,
				unsigned wanted)
{
	bool is_named = extended(decoding, opcode, REX_BASE) == wanted;

	switch (opcode) {
	case 0x00 ... 0x3f:
		if (!is_arithmetic(opcode))
			return USAGE_UNKNOWN;
		return wanted == AX ? arithmetic_usage(opcode >> 3) : 0;
	case 0x40 ... 0x4f: /* inc and dec in 32-bit code, bswap */
	case 0x1c8 ... 0x1cf:
		return is_named ? UPDATES : 0;
	case 0x50 ... 0x57: /* 64-bit code mostly pushes these to align the stack */
		return is_named && !decoding->long_mode ? USAGE_READS : 0;
	case 0x58 ... 0x5f:
		return is_named ? USAGE_SPOILS : 0;
	case 0x98: /* extend ax's sign within it, or into dx */
		return wanted == AX ? UPDATES : 0;
	case 0x99:
		return wanted == AX ? USAGE_READS : wanted == DX ? USAGE_WRITES : 0;
	case 0xa0 ... 0xa1: /* load ax */
		return wanted == AX ? USAGE_SPOILS : 0;
	case 0xa2 ... 0xa3: /* store or test it */
	case 0xa8 ... 0xa9:
		return wanted == AX ? USAGE_READS : 0;
	case 0xb0 ... 0xbf:
		return is_named ? USAGE_WRITES : 0;
	case 0x90: /* no-ops, leave */
	case 0xc9:
	case 0x11f:
		return 0;
	default:
		return USAGE_UNKNOWN;
	}
}

static unsigned usage_of(struct machine_code code, bool long_mode, unsigned wanted)
{
	struct instruction_operands operands = {0};
	struct x86_decoding decoding;

	if (!read_instruction(&decoding, code, long_mode) || decoding.vector || decoding.rex2)
		return USAGE_UNKNOWN;

	unsigned opcode = decoding.map << 8 | decoding.opcode;
	return find_operands(&decoding, opcode, &operands)
		       ? usage_by_modrm(&decoding, opcode, operands, wanted)
		       : usage_by_opcode(&decoding, opcode, wanted);
}

unsigned x86_usage_64(struct machine_code code, unsigned number)
{
	/* Only here does DWARF number the first eight otherwise than instructions do. */
	static const uint8_t encodings[] = {AX, DX, 1, 3, 6, 7, 5, 4};

	return usage_of(code, true, number < sizeof(encodings) ? encodings[number] : number);
}

unsigned x86_usage_32(struct machine_code code, unsigned number)
{
	return usage_of(code, false, number);
}

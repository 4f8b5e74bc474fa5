/*
 * ELFv2 gives a function two entries. The global one, at its symbol, sets up the TOC pointer and
 * runs on into the local one; callers that share the TOC skip it. Only the local one sees them all.
 */
#include "arch/ppc64le/code.h"

#include "arch/ppc64le/usage.h"

#include <glib.h>

#define NOP 0x60000000
#define SAVE_TOC 0xf8410018
#define MTCTR_R12 0x7d8903a6
#define STUB_MAGIC 0x73747562
#define TOC_BIAS 0x8000 /* from the start of the GOT to where r2 points */
#define STACK_REGISTER 1
#define TOC_REGISTER 2
#define ENTRY_REGISTER 12
#define FIRST_SAVED_REGISTER 14
#define SYSTEM_CALL_SPOILS 0x1ff9 /* r0 and r3 to r12 */

enum opcode {
	OPCODE_ILLEGAL = 0,
	OPCODE_PREFIX = 1,
	OPCODE_TDI = 2,
	OPCODE_TWI = 3,
	OPCODE_ADDI = 14,
	OPCODE_ADDIS = 15,
	OPCODE_BC = 16,
	OPCODE_SC = 17,
	OPCODE_B = 18,
	OPCODE_BRANCH_REGISTER = 19,
	OPCODE_EXTENDED = 31,
};

static unsigned extended_opcode(uint32_t word)
{
	return word >> 1 & 0x3ff;
}

static bool is_among(uint32_t word, const uint16_t *extended_opcodes, size_t count)
{
	while (count--)
		if (extended_opcode(word) == extended_opcodes[count])
			return true;
	return false;
}

static enum transfer transfer_of(uint32_t word)
{
	bool links = word & 1;
	bool always = (word >> 21 & 0x14) == 0x14;

	switch (word >> 26) {
	case OPCODE_ILLEGAL:
		return TRANSFER_TRAP;
	case OPCODE_B:
		return links ? TRANSFER_CALL : TRANSFER_JUMP;
	case OPCODE_BC:
		if (links)
			return TRANSFER_CALL;
		return always ? TRANSFER_JUMP : TRANSFER_BRANCH;
	case OPCODE_BRANCH_REGISTER:
		if (extended_opcode(word) == 528) /* bcctr */
			return links ? TRANSFER_CALL : TRANSFER_INDIRECT_JUMP;
		if (extended_opcode(word) != 16) /* bclr */
			return TRANSFER_NONE;
		if (links)
			return TRANSFER_CALL;
		return always ? TRANSFER_RETURN : TRANSFER_RETURN_IF;
	default:
		return word == 0x7fe00008 ? TRANSFER_TRAP : TRANSFER_NONE;
	}
}

/* Of the extended instructions, those whose result goes to the second register field. */
static bool is_logical(uint32_t word)
{
	static const uint16_t logical[] = {24,	26,  27,  28,  58,  60,	 124, 284, 316, 412, 444,
					   476, 536, 539, 792, 794, 824, 826, 827, 922, 954, 986};

	return is_among(word, logical, G_N_ELEMENTS(logical));
}

static uint32_t may_set_extended(uint32_t word, uint32_t first, uint32_t second)
{
	unsigned opcode = extended_opcode(word);

	if (opcode == 0 || opcode == 32 || opcode == 467)
		return 0; /* cmp, cmpl, mtspr */
	if (opcode == 339 || opcode == 19 || (opcode & 0x1c) == 8)
		return first; /* mfspr, mfcr, arithmetic */
	if ((opcode & ~354U) == 149)
		return opcode & 32 ? second : 0; /* indexed stores; these update their base */
	return is_logical(word) ? second : first | second;
}

/* A bit for each general register that the instruction writes. In doubt, the bit is set. */
static uint32_t may_set(uint32_t word)
{
	uint32_t first = 1U << (word >> 21 & 31);
	uint32_t second = 1U << (word >> 16 & 31);
	unsigned opcode = word >> 26;

	switch (opcode) {
	case 4:		/* multiply and add */
	case 7 ... 8:	/* mulli, subfic */
	case 12 ... 15: /* immediate additions */
		return first;
	case OPCODE_SC:
		return SYSTEM_CALL_SPOILS;
	case 20 ... 30: /* rotations and immediate logic */
		return second;
	case 32 ... 35: /* loads; odd opcodes update their base */
	case 40 ... 43:
		return first | (opcode % 2 ? second : 0);
	case 36 ... 39: /* stores and floating-point loads, likewise */
	case 44 ... 45:
	case 48 ... 55:
		return opcode % 2 ? second : 0;
	case 46: /* lmw */
		return UINT32_MAX;
	case 56: /* lq */
		return first | first << 1;
	case 58: /* ld, ldu */
		return first | ((word & 3) == 1 ? second : 0);
	case 62: /* stdu */
		return (word & 3) == 1 ? second : 0;
	case OPCODE_EXTENDED:
		return may_set_extended(word, first, second);
	default:
		return 0;
	}
}

/* Traps look like breakpoints, and a reservation does not survive one. */
static bool refuses_uprobe(uint32_t word)
{
	switch (word >> 26) {
	case OPCODE_ILLEGAL:
	case OPCODE_TDI:
	case OPCODE_TWI:
	case OPCODE_SC:
		return true;
	case OPCODE_EXTENDED:
		break;
	default:
		return false;
	}

	static const uint16_t refused[] = {4, 68, 20, 52, 84, 116, 276, 150, 182, 214, 694, 726};
	return is_among(word, refused, G_N_ELEMENTS(refused));
}

static bool only_moves(uint32_t word)
{
	unsigned base = word >> 16 & 31;

	switch (word >> 26) {
	case OPCODE_ADDI: /* li, lis, or the address of a local */
	case OPCODE_ADDIS:
		return base <= STACK_REGISTER;
	case OPCODE_EXTENDED: /* mr */
		return extended_opcode(word) == 444 && (word >> 21 & 31) == (word >> 11 & 31) &&
		       !(word & 1);
	case 32 ... 55: /* loads and stores */
	case 58:
	case 62:
		return base == STACK_REGISTER;
	default:
		return false;
	}
}

static bool decode(struct machine_code code, struct instruction *instruction)
{
	if (code.size < 4)
		return false;

	uint32_t word = code_number(code.bytes, 4);
	unsigned opcode = word >> 26;

	*instruction = (struct instruction){
		.address = code.address,
		.size = opcode == OPCODE_PREFIX ? 8 : 4,
		.transfer = transfer_of(word),
		.condition_bit = (word >> 21 & 0x14) == 4 ? 31 - (int)(word >> 16 & 31) : -1,
		.condition_value = word >> 21 & 8,
		.is_padding = word == NOP || word == 0x60420000 || opcode == OPCODE_ILLEGAL,
		.only_moves = only_moves(word),
		.may_set = may_set(word),
	};
	/* As an operand of `addi`, r0 stands for zero. */
	if (opcode == OPCODE_ADDI && (word >> 21 & 31) == (word >> 16 & 31) && word >> 16 & 31)
		instruction->increment = (int16_t)word;
	if (opcode == OPCODE_PREFIX && code.size >= 8)
		instruction->may_set = 1U << (code_number(code.bytes + 4, 4) >> 21 & 31);
	/*
	 * The kernel emulates a probed instruction on its copy of the registers, but does not load
	 * r14 to r31 back from that copy, so the result would be lost.
	 */
	instruction->refuses_uprobe =
		refuses_uprobe(word) || instruction->may_set >> FIRST_SAVED_REGISTER;
	if (opcode == OPCODE_B || opcode == OPCODE_BC)
		instruction->target = (word & 2 ? 0 : code.address) +
				      code_signed(word & ~3U, opcode == OPCODE_B ? 26 : 16);
	return instruction->size <= code.size;
}

/* An address is `addis` and `addi` from the TOC pointer, which the global entry makes alike. */
static size_t references(struct machine_code code, uint64_t *addresses, size_t room)
{
	uint64_t known[32] = {[ENTRY_REGISTER] = code.address};
	size_t count = 0;

	for (; count < room && code.size >= 4; code = code_after(code, 4)) {
		uint32_t word = code_number(code.bytes, 4);
		unsigned to = word >> 21 & 31;
		unsigned from = word >> 16 & 31;
		uint64_t base = from ? known[from] : 0;

		if (word >> 26 == OPCODE_ADDIS && (base || !from))
			known[to] = base + (code_signed(word, 16) << 16);
		else if (word >> 26 == OPCODE_ADDI && base && to == TOC_REGISTER)
			known[to] = base + code_signed(word, 16);
		else if (word >> 26 == OPCODE_ADDI && base)
			addresses[count++] = base + code_signed(word, 16);
	}
	return count;
}

static unsigned local_entry(unsigned char st_other)
{
	unsigned exponent = st_other >> 5;

	return exponent >= 2 && exponent <= 6 ? 1U << exponent : 0;
}

/* The ways in which compilers and linkers set r2. */
static unsigned local_entry_in(struct machine_code code)
{
	if (code.size < 8)
		return 0;

	uint32_t first = code_number(code.bytes, 4);
	uint32_t second = code_number(code.bytes + 4, 4);
	bool adds = (first >> 16 == 0x3c4c || first >> 16 == 0x3c40) && /* addis r2,r12 or lis r2 */
		    second >> 16 == 0x3842;				/* addi r2,r2 */
	bool loads = first >> 16 == 0xe84c && second == 0x7c426214; /* ld r2,(r12); add r2,r2,r12 */

	return adds || loads ? 8 : 0;
}

/* Perhaps `std r2` and `addis r12,r2`; then `ld r12` and `mtctr r12`. */
static bool stub_offset(struct machine_code code, uint64_t *offset)
{
	unsigned base = TOC_REGISTER;

	*offset = TOC_BIAS;
	if (code.size >= 4 && code_number(code.bytes, 4) == SAVE_TOC)
		code = code_after(code, 4);
	if (code.size >= 4 && code_number(code.bytes + 2, 2) == 0x3d82) {
		*offset += code_signed(code_number(code.bytes, 2), 16) << 16;
		base = ENTRY_REGISTER;
		code = code_after(code, 4);
	}
	if (code.size < 8 || code_number(code.bytes + 2, 2) != (0xe980 | base) ||
	    code_number(code.bytes + 4, 4) != MTCTR_R12)
		return false;
	*offset += code_signed(code_number(code.bytes, 2), 16);
	return true;
}

/* Drops the code's end through the last word that may set r12 or CTR, and returns that; or 0. */
static uint32_t take_last_of_entry(struct machine_code *code)
{
	while (code->size >= 4) {
		code->size -= 4;

		uint32_t word = code_number(code->bytes + code->size, 4);
		if ((word >> 21 & 31) == ENTRY_REGISTER || (word >> 16 & 31) == ENTRY_REGISTER ||
		    (word & ~(31 << 21)) == (MTCTR_R12 & ~(31 << 21)))
			return word;
	}
	return 0;
}

/* With -fno-plt a stub's instructions are in the caller, among others. */
static bool call_offset(struct machine_code code, uint64_t *offset)
{
	code.size -= MIN(code.size, 4);
	if (take_last_of_entry(&code) != MTCTR_R12)
		return false;

	uint32_t load = take_last_of_entry(&code);
	*offset = TOC_BIAS + code_signed(load & 0xffff, 16);
	if (load >> 16 == (0xe980 | TOC_REGISTER))
		return true;

	uint32_t high = take_last_of_entry(&code);
	*offset += code_signed(high & 0xffff, 16) << 16;
	return load >> 16 == (0xe980 | ENTRY_REGISTER) && high >> 16 == 0x3d82;
}

/* The kernel's struct ppc64_stub_entry: seven instructions, a magic number and the address. */
static uint64_t veneer_target(struct machine_code code)
{
	return code.size >= 40 && code_number(code.bytes + 28, 4) == STUB_MAGIC
		       ? code_number(code.bytes + 32, 8)
		       : 0;
}

const struct arch_code arch_code_ppc64le = {
	.alignment = 4,
	.decode = decode,
	.references = references,
	.usage = ppc64le_usage,
	.stub_offset = stub_offset,
	.call_offset = call_offset,
	.veneer_target = veneer_target,
	.local_entry = local_entry,
	.local_entry_in = local_entry_in,
	.condition_register = "ccr",
	/* With one entry or two, this is in the ftrace prologue, which keeps the arguments. */
	.unnamed_kernel_entry = 8,
};

/* Where x86 code goes, and which addresses it names. */
#include "arch/x86/code.h"

#include "arch/x86/decode.h"
#include "arch/x86/usage.h"

#define LOCK 0xf0
#define XCHG 0x87
#define ENDBR32 0xfb1e0ff3 /* endbr64 differs in bit 24 */

/* From arch/x86/kernel/uprobes.c: I/O, interrupts and halting. */
static const char refused_opcodes[] = "\x17\x6c\x6d\x6e\x6f\xcc\xcd\xce\xcf\xe4\xe5\xe6\xe7"
				      "\xec\xed\xee\xef\xf1\xf4\xfa\xfb";

static enum transfer transfer_of(const struct x86_decoding *decoding)
{
	if (decoding->vector || decoding->map > 1)
		return TRANSFER_NONE;

	switch (decoding->map << 8 | decoding->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x180 ... 0x18f:
		return TRANSFER_BRANCH;
	case 0xc7: /* xbegin */
		return decoding->modrm == 0xf8 ? TRANSFER_BRANCH : TRANSFER_NONE;
	case 0xe8:
		return TRANSFER_CALL;
	case 0xe9:
	case 0xeb:
		return TRANSFER_JUMP;
	case JMPABS:
		return decoding->rex2 ? TRANSFER_INDIRECT_JUMP : TRANSFER_NONE;
	case 0xc2:
	case 0xc3:
		return TRANSFER_RETURN;
	case 0xcc:
	case 0xf4:
	case 0x10b:
	case 0x1b9:
	case 0x1ff:
		return TRANSFER_TRAP;
	case 0xff:
		if (modrm_extension(decoding) / 2 == 1)
			return TRANSFER_CALL;
		return modrm_extension(decoding) / 2 == 2 ? TRANSFER_INDIRECT_JUMP : TRANSFER_NONE;
	default:
		return TRANSFER_NONE;
	}
}

/* Of the vector and the locked instructions, few have an integer register as their result. */
static bool keeps_registers(const struct x86_decoding *decoding)
{
	if (!decoding->vector)
		return decoding->bytes[0] == LOCK && !decoding->map &&
		       (decoding->opcode | 1) != XCHG;
	switch (decoding->map) {
	case 1: /* conversions, masks and elements */
		return !is_among(decoding->opcode, "\x2c\x2d\x50\x78\x79\x7e\x93\xc5\xd7");
	case 2: /* from there on, bit manipulation */
		return decoding->opcode < 0xe0;
	default:
		return false;
	}
}

static bool only_moves(const struct x86_decoding *decoding, unsigned opcode)
{
	bool is_direct = decoding->modrm >> 6 == 3;
	bool is_on_stack = !is_direct && (decoding->modrm & 7) == 4 && decoding->sib == 0x24 &&
			   !(decoding->rex & (REX_BASE | REX_INDEX));

	switch (opcode) {
	case 0x88 ... 0x8b:   /* mov */
	case 0x110 ... 0x111: /* movups, movsd and movss */
		return is_direct || is_on_stack;
	case 0x1b6 ... 0x1b7: /* movzx */
		return is_on_stack;
	case 0x8d: /* lea of a local or a global */
		return is_on_stack || (decoding->modrm & 0xc7) == 5;
	case 0x31: /* xor and xorps of a register with itself */
	case 0x157:
		return is_direct && modrm_extension(decoding) == (decoding->modrm & 7U) &&
		       !(decoding->rex & REX_BASE) == !(decoding->rex & REX_REGISTER);
	case 0xc7: /* mov of a constant */
		return is_direct;
	case 0xb8 ... 0xbf:
		return true;
	default:
		return false;
	}
}

static bool decode(struct machine_code code, bool long_mode, struct instruction *instruction)
{
	struct x86_decoding decoding;

	if (!read_instruction(&decoding, code, long_mode))
		return false;

	enum transfer transfer = transfer_of(&decoding);
	unsigned opcode = decoding.vector ? 0 : decoding.map << 8 | decoding.opcode;
	bool direct = transfer == TRANSFER_JUMP || transfer == TRANSFER_BRANCH || opcode == 0xe8;
	bool is_nop =
		opcode == 0x11f || (opcode == 0x90 && !(decoding.rex & REX_BASE) && !decoding.rex2);
	/* Linux 6.18 turns a probed one into a call, which overwrites the red zone. */
	bool becomes_call = long_mode && is_nop && decoding.size == 5;

	*instruction = (struct instruction){
		.address = code.address,
		.target = direct ? code.address + decoding.size + decoding.immediate : 0,
		.slot = long_mode && opcode == 0xff && decoding.modrm == 0x15
				? code.address + decoding.size +
					  code_signed(decoding.displacement, 32)
				: 0,
		.size = decoding.size,
		.transfer = transfer,
		.is_padding = is_nop || opcode == 0xcc,
		.only_moves = only_moves(&decoding, opcode),
		.is_landing_pad = opcode == 0x11e && (decoding.modrm | 1) == 0xfb,
		/* Kernels refuse a vector or APX instruction, or take it for a plain one. */
		.refuses_uprobe = decoding.refused_prefix || decoding.vector || decoding.rex2 ||
				  becomes_call ||
				  (decoding.map == 0 && is_among(decoding.opcode, refused_opcodes)),
		.keeps_registers = is_nop || keeps_registers(&decoding),
	};
	return true;
}

static bool decode_64(struct machine_code code, struct instruction *instruction)
{
	return decode(code, true, instruction);
}

static bool decode_32(struct machine_code code, struct instruction *instruction)
{
	return decode(code, false, instruction);
}

/*
 * An address is `lea` from the instruction pointer, or an immediate. 32-bit code has no such `lea`:
 * it fetches its own address with a call, adds the distance to its GOT and counts from there.
 */
static size_t references(struct machine_code code, bool long_mode, uint64_t *addresses, size_t room)
{
	struct x86_decoding decoding;
	bool after_call = false;
	uint64_t table = 0;
	size_t count = 0;

	for (; count < room && code.size && read_instruction(&decoding, code, long_mode);
	     code = code_after(code, decoding.size)) {
		unsigned opcode = decoding.map ? 0 : decoding.opcode;
		uint64_t distance = code_signed(decoding.displacement, 32);

		if (opcode == 0x8d && long_mode && (decoding.modrm & 0xc7) == 5)
			addresses[count++] = code.address + decoding.size + distance;
		else if (opcode == 0x8d && table && decoding.modrm >> 6 == 2)
			addresses[count++] = table + distance;
		else if ((opcode & 0xf8) == 0xb8)
			addresses[count++] = decoding.immediate;
		else if (!long_mode && after_call && (opcode == 0x05 || opcode == 0x81))
			table = code.address + decoding.immediate;
		after_call = opcode == 0xe8;
	}
	return count;
}

static size_t references_64(struct machine_code code, uint64_t *addresses, size_t room)
{
	return references(code, true, addresses, room);
}

static size_t references_32(struct machine_code code, uint64_t *addresses, size_t room)
{
	return references(code, false, addresses, room);
}

/* `jmp *SLOT`, perhaps after a landing pad. In 64-bit code SLOT is relative. */
static uint64_t stub_slot(struct machine_code code, bool long_mode)
{
	struct x86_decoding decoding;

	if (code.size > 4 && (code_number(code.bytes, 4) | 1 << 24) == ENDBR32)
		code = code_after(code, 4);
	if (!read_instruction(&decoding, code, long_mode) || decoding.map ||
	    decoding.opcode != 0xff || decoding.modrm != 0x25)
		return 0;
	return long_mode ? code.address + decoding.size + code_signed(decoding.displacement, 32)
			 : decoding.displacement;
}

static uint64_t stub_slot_64(struct machine_code code)
{
	return stub_slot(code, true);
}

static uint64_t stub_slot_32(struct machine_code code)
{
	return stub_slot(code, false);
}

/* `jmp *N(%ebx)` in a stub, or the same as a call in code that does without stubs. */
static bool stub_offset_32(struct machine_code code, uint64_t *offset)
{
	struct x86_decoding decoding;

	if (code.size > 4 && code_number(code.bytes, 4) == ENDBR32)
		code = code_after(code, 4);
	if (!read_instruction(&decoding, code, false) || decoding.map || decoding.opcode != 0xff ||
	    (decoding.modrm != 0xa3 && decoding.modrm != 0x93))
		return false;
	*offset = code_signed(decoding.displacement, 32);
	return true;
}

/* Not `lea`, which may compute the end of an array and so the address of its neighbour. */
static uint64_t accessed(struct machine_code code, bool long_mode)
{
	struct x86_decoding decoding;

	if (!read_instruction(&decoding, code, long_mode) || decoding.short_address)
		return 0;
	if (!decoding.map && !long_mode && (decoding.opcode & 0xfc) == 0xa0)
		return decoding.immediate;
	if ((decoding.modrm & 0xc7) != 5 || (!decoding.map && decoding.opcode == 0x8d))
		return 0;
	return long_mode ? code.address + decoding.size + code_signed(decoding.displacement, 32)
			 : decoding.displacement;
}

static uint64_t accessed_64(struct machine_code code)
{
	return accessed(code, true);
}

static uint64_t accessed_32(struct machine_code code)
{
	return accessed(code, false);
}

const struct arch_code arch_code_x86_64 = {
	.alignment = 1,
	.decode = decode_64,
	.references = references_64,
	.finds_all_references = true,
	.stub_slot = stub_slot_64,
	.accessed = accessed_64,
	.usage = x86_usage_64,
};

const struct arch_code arch_code_i386 = {
	.alignment = 1,
	.decode = decode_32,
	.references = references_32,
	.stub_slot = stub_slot_32,
	.stub_offset = stub_offset_32,
	.stub_base = ".got.plt",
	.accessed = accessed_32,
	.usage = x86_usage_32,
};

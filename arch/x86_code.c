/*
 * An x86 instruction is prefixes, an opcode from one of several maps, perhaps a ModRM operand, and
 * perhaps an immediate. Its length follows from that shape alone, so instructions newer than this
 * file decode as well as old ones.
 */
#include "arch/code.h"

#include <string.h>

#define LONGEST 15
#define ENDBR32 0xfb1e0ff3 /* endbr64 differs in bit 24 */

/*
 * What follows each opcode:
 *   .  nothing         m  ModRM            p  it is a prefix    x  it is no instruction
 *   b  1 byte          B  ModRM, 1 byte    w  2 bytes           e  3 bytes
 *   z  2 or 4 bytes    Z  ModRM, 2 or 4    v  2, 4 or 8         a  an address
 *   r  a jump's 4      f  a far pointer    t, T  as B and Z for `test`, otherwise as m
 */
static const char one_byte_map[] = "mmmmbz..mmmmbz.x"
				   "mmmmbz..mmmmbz.."
				   "mmmmbzp.mmmmbzp."
				   "mmmmbzp.mmmmbzp."
				   "................"
				   "................"
				   "..mmppppzZbB...."
				   "bbbbbbbbbbbbbbbb"
				   "BZBBmmmmmmmmmmmm"
				   "..........f....."
				   "aaaa....bz......"
				   "bbbbbbbbvvvvvvvv"
				   "BBw.mmBZe.w..b.."
				   "mmmmbb..mmmmmmmm"
				   "bbbbbbbbrrfb...."
				   "p.pp..tT......mm";

static const char two_byte_map[] = "mmmmx.....x.xm.B"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmxxxxmmmmmmmm"
				   "......x.xxxxxxxx"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "BBBBmmm.mmxxmmmm"
				   "rrrrrrrrrrrrrrrr"
				   "mmmmmmmmmmmmmmmm"
				   "...mBmmm...mBmmm"
				   "mmmmmmmmmmBmmmmm"
				   "mmBmBBBm........"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm";

/* From arch/x86/kernel/uprobes.c: segment and lock prefixes; I/O, interrupts and halting. */
static const char refused_prefixes[] = "\x26\x2e\x36\x3e\xf0";
static const char refused_opcodes[] = "\x17\x6c\x6d\x6e\x6f\xcc\xcd\xce\xcf\xe4\xe5\xe6\xe7"
				      "\xec\xed\xee\xef\xf1\xf4\xfa\xfb";

struct reading {
	uint8_t bytes[4 * LONGEST]; /* padded with zeros, so that only the total needs a check */
	unsigned size;
	bool long_mode;
	bool short_operand, short_address, wide, refused_prefix;
	bool vector; /* VEX, EVEX or XOP */
	unsigned map;
	uint8_t opcode, modrm;
	uint64_t displacement, immediate;
};

static uint64_t take(struct reading *reading, unsigned size)
{
	uint64_t number = code_number(reading->bytes + reading->size, size);

	reading->size += size;
	return number;
}

static bool is_among(uint8_t byte, const char *set)
{
	return byte && strchr(set, byte);
}

static void read_prefixes(struct reading *reading)
{
	for (; reading->size < LONGEST; reading->size++) {
		uint8_t byte = reading->bytes[reading->size];
		bool rex = reading->long_mode && (byte & 0xf0) == 0x40;

		if (!rex && one_byte_map[byte] != 'p')
			return;
		reading->wide = rex && (byte & 8);
		reading->short_operand |= byte == 0x66;
		reading->short_address |= byte == 0x67;
		reading->refused_prefix |= is_among(byte, refused_prefixes);
	}
}

/* These prefixes reuse old opcodes, with operands that the old instructions could not have. */
static bool read_vector_prefix(struct reading *reading)
{
	uint8_t next = reading->bytes[reading->size];
	bool reused = reading->long_mode || next >= 0xc0;

	if (reading->opcode == 0xc5 && reused) {
		reading->map = 1;
		reading->size += 1;
	} else if ((reading->opcode == 0xc4 && reused) ||
		   (reading->opcode == 0x8f && (next & 31) >= 8)) {
		reading->map = next & 31;
		reading->size += 2;
	} else if (reading->opcode == 0x62 && reused) {
		reading->map = next & 7;
		reading->size += 3;
	} else {
		return false;
	}
	return true;
}

/* Returns the letter for what follows. */
static char read_opcode(struct reading *reading)
{
	reading->opcode = take(reading, 1);
	reading->vector = read_vector_prefix(reading);
	if (reading->vector) {
		reading->opcode = take(reading, 1);
	} else if (reading->opcode == 0x0f) {
		reading->map = 1;
		reading->opcode = take(reading, 1);
		if (reading->opcode == 0x38 || reading->opcode == 0x3a) {
			reading->map = reading->opcode == 0x38 ? 2 : 3;
			reading->opcode = take(reading, 1);
		}
	} else {
		return one_byte_map[reading->opcode];
	}

	switch (reading->map) {
	case 1:
		if (reading->vector && two_byte_map[reading->opcode] == 'x')
			return 'm';
		return two_byte_map[reading->opcode];
	case 2:
	case 5:
	case 6:
	case 9:
		return 'm';
	case 3:
	case 8:
		return 'B';
	case 10:
		return 'Z';
	default:
		return 'x';
	}
}

static void read_modrm(struct reading *reading)
{
	reading->modrm = take(reading, 1);

	unsigned mode = reading->modrm >> 6;
	unsigned base = reading->modrm & 7;
	bool sixteen_bit = !reading->long_mode && reading->short_address;

	if (mode == 3)
		return;
	if (base == 4 && !sixteen_bit)
		base = take(reading, 1) & 7;
	if (mode == 1)
		reading->displacement = take(reading, 1);
	else if (mode == 2 || base == (sixteen_bit ? 6 : 5))
		reading->displacement = take(reading, sixteen_bit ? 2 : 4);
}

static unsigned modrm_extension(const struct reading *reading)
{
	return reading->modrm >> 3 & 7;
}

static unsigned immediate_size(const struct reading *reading, char form)
{
	unsigned operand = reading->short_operand && !reading->wide ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
		return operand;
	case 'v':
		return reading->wide ? 8 : operand;
	case 'r':
		return reading->long_mode ? 4 : operand;
	case 'f':
		return operand + 2;
	case 'a':
		return (reading->long_mode ? 8 : 4) >> reading->short_address;
	case 't':
		return modrm_extension(reading) < 2 ? 1 : 0;
	case 'T':
		return modrm_extension(reading) < 2 ? operand : 0;
	default:
		return 0;
	}
}

static bool read_instruction(struct reading *reading, struct code code, bool long_mode)
{
	*reading = (struct reading){.long_mode = long_mode};
	memcpy(reading->bytes, code.bytes, code.size < LONGEST ? code.size : LONGEST);
	read_prefixes(reading);

	char form = read_opcode(reading);
	if (strchr("mBZtT", form))
		read_modrm(reading);

	unsigned size = immediate_size(reading, form);
	if (size)
		reading->immediate = code_signed(take(reading, size), 8 * size);
	return form != 'x' && reading->size <= LONGEST && reading->size <= code.size;
}

static enum transfer transfer_of(const struct reading *reading)
{
	if (reading->vector || reading->map > 1)
		return TRANSFER_NONE;

	switch (reading->map << 8 | reading->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x180 ... 0x18f:
		return TRANSFER_BRANCH;
	case 0xc7: /* xbegin */
		return reading->modrm == 0xf8 ? TRANSFER_BRANCH : TRANSFER_NONE;
	case 0xe8:
		return TRANSFER_CALL;
	case 0xe9:
	case 0xeb:
		return TRANSFER_JUMP;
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
		if (modrm_extension(reading) / 2 == 1)
			return TRANSFER_CALL;
		return modrm_extension(reading) / 2 == 2 ? TRANSFER_INDIRECT_JUMP : TRANSFER_NONE;
	default:
		return TRANSFER_NONE;
	}
}

static bool decode(struct code code, bool long_mode, struct instruction *instruction)
{
	struct reading reading;

	if (!read_instruction(&reading, code, long_mode))
		return false;

	enum transfer transfer = transfer_of(&reading);
	unsigned opcode = reading.vector ? 0 : reading.map << 8 | reading.opcode;
	bool direct = transfer == TRANSFER_JUMP || transfer == TRANSFER_BRANCH || opcode == 0xe8;

	*instruction = (struct instruction){
		.address = code.address,
		.target = direct ? code.address + reading.size + reading.immediate : 0,
		.size = reading.size,
		.transfer = transfer,
		.is_padding = opcode == 0x90 || opcode == 0x11f || opcode == 0xcc,
		/* Kernels refuse a vector instruction, or take it for a plain one. */
		.refuses_uprobe = reading.refused_prefix || reading.vector ||
				  (reading.map == 0 && is_among(reading.opcode, refused_opcodes)),
	};
	return true;
}

static bool decode_64(struct code code, struct instruction *instruction)
{
	return decode(code, true, instruction);
}

static bool decode_32(struct code code, struct instruction *instruction)
{
	return decode(code, false, instruction);
}

/*
 * An address is `lea` from the instruction pointer, or an immediate. 32-bit code has no such `lea`:
 * it fetches its own address with a call, adds the distance to its GOT and counts from there.
 */
static size_t references(struct code code, bool long_mode, uint64_t *addresses, size_t room)
{
	struct reading reading;
	bool after_call = false;
	uint64_t table = 0;
	size_t count = 0;

	for (; count < room && code.size && read_instruction(&reading, code, long_mode);
	     code = code_after(code, reading.size)) {
		unsigned opcode = reading.map ? 0 : reading.opcode;
		uint64_t distance = code_signed(reading.displacement, 32);

		if (opcode == 0x8d && long_mode && (reading.modrm & 0xc7) == 5)
			addresses[count++] = code.address + reading.size + distance;
		else if (opcode == 0x8d && table && reading.modrm >> 6 == 2)
			addresses[count++] = table + distance;
		else if ((opcode & 0xf8) == 0xb8)
			addresses[count++] = reading.immediate;
		else if (!long_mode && after_call && (opcode == 0x05 || opcode == 0x81))
			table = code.address + reading.immediate;
		after_call = opcode == 0xe8;
	}
	return count;
}

static size_t references_64(struct code code, uint64_t *addresses, size_t room)
{
	return references(code, true, addresses, room);
}

static size_t references_32(struct code code, uint64_t *addresses, size_t room)
{
	return references(code, false, addresses, room);
}

/* `jmp *SLOT`, perhaps after a landing pad. In 64-bit code SLOT is relative. */
static uint64_t stub_slot(struct code code, bool long_mode)
{
	struct reading reading;

	if (code.size > 4 && (code_number(code.bytes, 4) | 1 << 24) == ENDBR32)
		code = code_after(code, 4);
	if (!read_instruction(&reading, code, long_mode) || reading.map || reading.opcode != 0xff ||
	    reading.modrm != 0x25)
		return 0;
	return long_mode ? code.address + reading.size + code_signed(reading.displacement, 32)
			 : reading.displacement;
}

static uint64_t stub_slot_64(struct code code)
{
	return stub_slot(code, true);
}

static uint64_t stub_slot_32(struct code code)
{
	return stub_slot(code, false);
}

const struct arch_code arch_code_x86_64 = {
	.alignment = 1,
	.decode = decode_64,
	.references = references_64,
	.stub_slot = stub_slot_64,
};

const struct arch_code arch_code_i386 = {
	.alignment = 1,
	.decode = decode_32,
	.references = references_32,
	.stub_slot = stub_slot_32,
};

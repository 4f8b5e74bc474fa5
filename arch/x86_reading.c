/*
 * An x86 instruction is prefixes, an opcode from one of several maps, perhaps a ModRM operand, and
 * perhaps an immediate. Its length follows from that shape alone, so instructions newer than this
 * file decode as well as old ones.
 */
#include "arch/x86_reading.h"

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

/* From arch/x86/kernel/uprobes.c: the segment and lock prefixes. */
static const char refused_prefixes[] = "\x26\x2e\x36\x3e\xf0";

/* 64-bit code has none of these. Decoding one would put the next instruction in a wrong place. */
static const char only_32_bit[] = "\x06\x07\x0e\x16\x17\x1e\x1f\x27\x2f\x37\x3f\x60\x61\x82\x9a"
				  "\xce\xd4\xd5\xd6\xea";

static uint64_t take(struct reading *reading, unsigned size)
{
	uint64_t number = code_number(reading->bytes + reading->size, size);

	reading->size += size;
	return number;
}

static void read_prefixes(struct reading *reading)
{
	for (; reading->size < LONGEST; reading->size++) {
		uint8_t byte = reading->bytes[reading->size];
		bool rex = reading->long_mode && (byte & 0xf0) == 0x40;

		if (!rex && one_byte_map[byte] != 'p')
			return;
		reading->rex = rex ? byte : 0;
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

/* APX's prefix takes the place of AAD. Its second byte has REX's bits, and one for the map. */
static char read_after_rex2(struct reading *reading)
{
	uint8_t payload = take(reading, 1);

	reading->rex2 = true;
	reading->rex = 0x40 | (payload & 15);
	reading->map = payload >> 7;
	reading->opcode = take(reading, 1);

	unsigned row = reading->opcode >> 4;
	if (reading->map)
		return row == 3 || row == 8 ? 'x' : two_byte_map[reading->opcode];
	if (reading->opcode == JMPABS && !(payload & REX_WIDE))
		return 'a';
	if (row == 4 || row == 7 || row == 10 || row == 14 ||
	    one_byte_map[reading->opcode] == 'p' || is_among(reading->opcode, only_32_bit) ||
	    is_among(reading->opcode, "\x62\xc4\xc5"))
		return 'x';
	return one_byte_map[reading->opcode];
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
	} else if (reading->long_mode && is_among(reading->opcode, only_32_bit)) {
		return reading->opcode == REX2 ? read_after_rex2(reading) : 'x';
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
	if (base == 4 && !sixteen_bit) {
		reading->sib = take(reading, 1);
		base = reading->sib & 7;
	}
	if (mode == 1)
		reading->displacement = take(reading, 1);
	else if (mode == 2 || base == (sixteen_bit ? 6 : 5))
		reading->displacement = take(reading, sixteen_bit ? 2 : 4);
}

static unsigned immediate_size(const struct reading *reading, char form)
{
	unsigned operand = reading->short_operand && !(reading->rex & REX_WIDE) ? 2 : 4;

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
		return reading->rex & REX_WIDE ? 8 : operand;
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

bool read_instruction(struct reading *reading, struct code code, bool long_mode)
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

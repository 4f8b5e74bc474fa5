/*
 * An x86 instruction is prefixes, an opcode from one of several maps, perhaps a ModRM operand, and
 * perhaps an immediate. Its length follows from that shape alone, so instructions newer than this
 * file decode as well as old ones.
 */
#include "arch/x86/decode.h"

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

static uint64_t take(struct x86_decoding *decoding, unsigned size)
{
	uint64_t number = code_number(decoding->bytes + decoding->size, size);

	decoding->size += size;
	return number;
}

static void read_prefixes(struct x86_decoding *decoding)
{
	for (; decoding->size < LONGEST; decoding->size++) {
		uint8_t byte = decoding->bytes[decoding->size];
		bool rex = decoding->long_mode && (byte & 0xf0) == 0x40;

		if (!rex && one_byte_map[byte] != 'p')
			return;
		decoding->rex = rex ? byte : 0;
		decoding->short_operand |= byte == 0x66;
		decoding->short_address |= byte == 0x67;
		decoding->refused_prefix |= is_among(byte, refused_prefixes);
	}
}

/* These prefixes reuse old opcodes, with operands that the old instructions could not have. */
static bool read_vector_prefix(struct x86_decoding *decoding)
{
	uint8_t next = decoding->bytes[decoding->size];
	bool reused = decoding->long_mode || next >= 0xc0;

	if (decoding->opcode == 0xc5 && reused) {
		decoding->map = 1;
		decoding->size += 1;
	} else if ((decoding->opcode == 0xc4 && reused) ||
		   (decoding->opcode == 0x8f && (next & 31) >= 8)) {
		decoding->map = next & 31;
		decoding->size += 2;
	} else if (decoding->opcode == 0x62 && reused) {
		decoding->map = next & 7;
		decoding->size += 3;
	} else {
		return false;
	}
	return true;
}

/* APX's prefix takes the place of AAD. Its second byte has REX's bits, and one for the map. */
static char read_after_rex2(struct x86_decoding *decoding)
{
	uint8_t payload = take(decoding, 1);

	decoding->rex2 = true;
	decoding->rex = 0x40 | (payload & 15);
	decoding->map = payload >> 7;
	decoding->opcode = take(decoding, 1);

	unsigned row = decoding->opcode >> 4;
	if (decoding->map)
		return row == 3 || row == 8 ? 'x' : two_byte_map[decoding->opcode];
	if (decoding->opcode == JMPABS && !(payload & REX_WIDE))
		return 'a';
	if (row == 4 || row == 7 || row == 10 || row == 14 ||
	    one_byte_map[decoding->opcode] == 'p' || is_among(decoding->opcode, only_32_bit) ||
	    is_among(decoding->opcode, "\x62\xc4\xc5"))
		return 'x';
	return one_byte_map[decoding->opcode];
}

/* Returns the letter for what follows. */
static char read_opcode(struct x86_decoding *decoding)
{
	decoding->opcode = take(decoding, 1);
	decoding->vector = read_vector_prefix(decoding);
	if (decoding->vector) {
		decoding->opcode = take(decoding, 1);
	} else if (decoding->opcode == 0x0f) {
		decoding->map = 1;
		decoding->opcode = take(decoding, 1);
		if (decoding->opcode == 0x38 || decoding->opcode == 0x3a) {
			decoding->map = decoding->opcode == 0x38 ? 2 : 3;
			decoding->opcode = take(decoding, 1);
		}
	} else if (decoding->long_mode && is_among(decoding->opcode, only_32_bit)) {
		return decoding->opcode == REX2 ? read_after_rex2(decoding) : 'x';
	} else {
		return one_byte_map[decoding->opcode];
	}

	switch (decoding->map) {
	case 1:
		if (decoding->vector && two_byte_map[decoding->opcode] == 'x')
			return 'm';
		return two_byte_map[decoding->opcode];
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

static void read_modrm(struct x86_decoding *decoding)
{
	decoding->modrm = take(decoding, 1);

	unsigned mode = decoding->modrm >> 6;
	unsigned base = decoding->modrm & 7;
	bool sixteen_bit = !decoding->long_mode && decoding->short_address;

	if (mode == 3)
		return;
	if (base == 4 && !sixteen_bit) {
		decoding->sib = take(decoding, 1);
		base = decoding->sib & 7;
	}
	if (mode == 1)
		decoding->displacement = take(decoding, 1);
	else if (mode == 2 || base == (sixteen_bit ? 6 : 5))
		decoding->displacement = take(decoding, sixteen_bit ? 2 : 4);
}

static unsigned immediate_size(const struct x86_decoding *decoding, char form)
{
	unsigned operand = decoding->short_operand && !(decoding->rex & REX_WIDE) ? 2 : 4;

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
		return decoding->rex & REX_WIDE ? 8 : operand;
	case 'r':
		return decoding->long_mode ? 4 : operand;
	case 'f':
		return operand + 2;
	case 'a':
		return (decoding->long_mode ? 8 : 4) >> decoding->short_address;
	case 't':
		return modrm_extension(decoding) < 2 ? 1 : 0;
	case 'T':
		return modrm_extension(decoding) < 2 ? operand : 0;
	default:
		return 0;
	}
}

bool read_instruction(struct x86_decoding *decoding, struct machine_code code, bool long_mode)
{
	*decoding = (struct x86_decoding){.long_mode = long_mode};
	memcpy(decoding->bytes, code.bytes, code.size < LONGEST ? code.size : LONGEST);
	read_prefixes(decoding);

	char form = read_opcode(decoding);
	if (strchr("mBZtT", form))
		read_modrm(decoding);

	unsigned size = immediate_size(decoding, form);
	if (size)
		decoding->immediate = code_signed(take(decoding, size), 8 * size);
	return form != 'x' && decoding->size <= LONGEST && decoding->size <= code.size;
}

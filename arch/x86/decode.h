/* An x86 instruction taken apart. */
#pragma once

#include "arch/common/code.h"

#include <string.h>

#define LONGEST 15
#define REX2 0xd5
#define JMPABS 0xa1 /* after REX2 */

enum {
	REX_BASE = 1,
	REX_INDEX = 2,
	REX_REGISTER = 4,
	REX_WIDE = 8,
};

struct x86_decoding {
	uint8_t bytes[4 * LONGEST]; /* padded with zeros, so that only the total needs a check */
	unsigned size;
	bool long_mode;
	bool short_operand, short_address, refused_prefix;
	bool vector; /* VEX, EVEX or XOP */
	bool rex2;   /* so its registers may be r16 to r31 */
	unsigned map;
	uint8_t rex, opcode, modrm, sib;
	uint64_t displacement, immediate;
};

/* False if the first instruction is cut short or is none. */
bool read_instruction(struct x86_decoding *decoding, struct machine_code code, bool long_mode);

static inline unsigned modrm_extension(const struct x86_decoding *decoding)
{
	return decoding->modrm >> 3 & 7;
}

static inline bool is_among(uint8_t byte, const char *set)
{
	return byte && strchr(set, byte);
}

/* What the common instructions of arm64 and ppc64le do with an integer register. */
#include "arch/common/word_usage.h"

/* Each of the last three is a set of five-bit register fields, by the bit at which each starts. */
struct form {
	uint32_t mask, value;
	uint32_t reads, writes, spoils;
};

/* The first form that matches counts. Each table ends with one that has no mask. */
static unsigned usage_in(const struct form *form, struct code code, unsigned number)
{
	uint32_t word = code.size >= 4 ? code_number(code.bytes, 4) : 0;
	uint32_t fields = 0;

	while ((word & form->mask) != form->value)
		form++;
	if (!form->mask)
		return USAGE_UNKNOWN;
	for (unsigned shift = 0; shift < 32; shift++)
		fields |= (uint32_t)((word >> shift & 31) == number) << shift;
	return (fields & form->reads ? USAGE_READS : 0) |
	       (fields & form->writes ? USAGE_WRITES : 0) |
	       (fields & form->spoils ? USAGE_SPOILS : 0);
}

enum {
	D = 1 << 0, /* also what is loaded or stored */
	N = 1 << 5,
	A = 1 << 10, /* also the second of a pair */
	M = 1 << 16,
};

static const struct form arm64_forms[] = {
	{0x1f000000, 0x10000000, 0, D, 0},	   /* adr */
	{0x7f800000, 0x72800000, D, D, 0},	   /* movk */
	{0x1f800000, 0x12800000, 0, D, 0},	   /* movz, movn */
	{0x7f800000, 0x33000000, D | N, D, 0},	   /* bfm */
	{0x1f800000, 0x13800000, N | M, D, 0},	   /* extr */
	{0x1c000000, 0x10000000, N, D, 0},	   /* others with a constant */
	{0x5fe00000, 0x5ac00000, N, D, 0},	   /* with one register */
	{0x1fe00800, 0x1a400800, N, 0, 0},	   /* ccmp with a constant */
	{0x1fe00800, 0x1a400000, N | M, 0, 0},	   /* ccmp */
	{0x1f000000, 0x1b000000, N | M | A, D, 0}, /* madd */
	{0x0e000000, 0x0a000000, N | M, D, 0},	   /* others with two registers */
	{0x3e400000, 0x28400000, N, 0, D | A},	   /* ldp */
	{0x3e400000, 0x28000000, N | D | A, 0, 0}, /* stp */
	{0x3fe00c00, 0x38200800, N | M | D, 0, 0}, /* str with an index */
	{0x3f200c00, 0x38200800, N | M, 0, D},	   /* ldr with an index */
	{0x3f200c00, 0x38200000, N | M, 0, D},	   /* atomics */
	{0x3ec00000, 0x38000000, N | D, 0, 0},	   /* str */
	{0x3e000000, 0x38000000, N, 0, D},	   /* ldr */
	{0x2e000000, 0x2c000000, N, 0, 0},	   /* the same for vector registers */
	{0x7c000000, 0x34000000, D, 0, 0},	   /* cbz, tbz */
	{0xffdffc1f, 0xd61f0000, N, 0, 0},	   /* br, blr */
	{0x5f26fc00, 0x1e220000, N, 0, 0},	   /* scvtf, ucvtf */
	{0x5f27fc00, 0x1e270000, N, 0, 0},	   /* fmov from an integer */
	{0x5f20fc00, 0x1e200000, 0, D, 0},	   /* conversions to one */
	{0xfffff01f, 0xd503201f, 0, 0, 0},	   /* hints */
	{0},
};

unsigned arm64_usage(struct code code, unsigned number)
{
	return usage_in(arm64_forms, code, number);
}

enum {
	RT = 1 << 21,
	RA = 1 << 16,
	RB = 1 << 11,
};

/* `free` has the bits of the opcode that may differ. */
#define PRIMARY(opcode, free) (63U - (free)) << 26, (opcode##U) << 26
#define EXTENDED(opcode, free) 63U << 26 | (1023 - (free)) << 1, 31U << 26 | (opcode) << 1

static const struct form ppc64le_forms[] = {
	{PRIMARY(7, 0), RA, RT, 0},		  /* mulli */
	{PRIMARY(8, 0), RA, RT, 0},		  /* subfic */
	{PRIMARY(10, 1), RA, 0, 0},		  /* cmpi */
	{PRIMARY(12, 3), RA, RT, 0},		  /* addi */
	{PRIMARY(20, 0), RT | RA, RA, 0},	  /* rlwimi */
	{PRIMARY(16, 3), 0, 0, 0},		  /* branches */
	{0xfc00001c, 0x7800000c, RT | RA, RA, 0}, /* rldimi */
	{PRIMARY(20, 3), RT, RA, 0},		  /* other rotations */
	{PRIMARY(30, 0), RT, RA, 0},
	{PRIMARY(24, 3), RT, RA, 0},		  /* or and xor with a constant */
	{PRIMARY(28, 1), RT, RA, 0},		  /* and */
	{PRIMARY(32, 11), RA, 0, RT},		  /* loads */
	{PRIMARY(36, 11), RT | RA, 0, 0},	  /* stores */
	{PRIMARY(48, 7), RA, 0, 0},		  /* the same for floating-point registers */
	{PRIMARY(58, 0), RA, 0, RT},		  /* ld */
	{PRIMARY(62, 0), RT | RA, 0, 0},	  /* std */
	{EXTENDED(0, 32), RA | RB, 0, 0},	  /* cmp */
	{EXTENDED(467, 0), RT, 0, 0},		  /* mtspr */
	{EXTENDED(147, 96), RA, 0, 0},		  /* mtvsr */
	{EXTENDED(824, 3), RT, RA, 0},		  /* srawi, sradi */
	{EXTENDED(26, 992), RT, RA, 0},		  /* cntlz, exts */
	{EXTENDED(24, 999), RT | RB, RA, 0},	  /* logic and shifts */
	{EXTENDED(8, 995), RA | RB, RT, 0},	  /* arithmetic */
	{EXTENDED(15, 992), RA | RB, RT, 0},	  /* isel */
	{EXTENDED(21, 354), RA | RB, 0, RT},	  /* indexed loads */
	{EXTENDED(149, 354), RT | RA | RB, 0, 0}, /* indexed stores */
	{0},
};

unsigned ppc64le_usage(struct code code, unsigned number)
{
	return usage_in(ppc64le_forms, code, number);
}

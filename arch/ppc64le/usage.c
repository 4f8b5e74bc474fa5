#include "arch/ppc64le/usage.h"

#include "arch/common/word_usage.h"

enum {
	RT = 1 << 21,
	RA = 1 << 16,
	RB = 1 << 11,
};

/* `free` has the bits of the opcode that may differ. */
#define PRIMARY(opcode, free) (63U - (free)) << 26, (opcode##U) << 26
#define EXTENDED(opcode, free) 63U << 26 | (1023 - (free)) << 1, 31U << 26 | (opcode) << 1

static const struct usage_form ppc64le_forms[] = {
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

unsigned ppc64le_usage(struct machine_code code, unsigned number)
{
	return word_usage(ppc64le_forms, code, number);
}

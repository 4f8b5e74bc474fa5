#include "arch/arm64/usage.h"

#include "arch/common/word_usage.h"

enum {
	D = 1 << 0, /* also what is loaded or stored */
	N = 1 << 5,
	A = 1 << 10, /* also the second of a pair */
	M = 1 << 16,
};

static const struct usage_form arm64_forms[] = {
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

unsigned arm64_usage(struct machine_code code, unsigned number)
{
	return word_usage(arm64_forms, code, number);
}

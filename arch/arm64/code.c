/*
 * A function is entered at its symbol, before any `bti` or `paciasp`. A return probe must be there
 * too: once the return address is signed, replacing it kills the program.
 */
#include "arch/arm64/code.h"

#include "arch/arm64/usage.h"

#define NOP 0xd503201f
#define BTI_C 0xd503245f
#define BR_X16 0xd61f0200
#define GO_TEMPORARY 27

static const struct branch_form {
	uint32_t mask, value;
	enum transfer transfer;
	uint8_t target_shift, target_bits; /* where it keeps a distance in instructions */
	bool refuses_uprobe;		   /* by arch/arm64/kernel/probes/decode-insn.c */
} forms[] = {
	{0xfc000000, 0x14000000, TRANSFER_JUMP, 0, 26, false},	       /* b */
	{0xfc000000, 0x94000000, TRANSFER_CALL, 0, 26, false},	       /* bl */
	{0xff000000, 0x54000000, TRANSFER_BRANCH, 5, 19, false},       /* b.cond */
	{0x7e000000, 0x34000000, TRANSFER_BRANCH, 5, 19, false},       /* cbz, cbnz */
	{0x7e000000, 0x36000000, TRANSFER_BRANCH, 5, 14, false},       /* tbz, tbnz */
	{0xfffffc1f, 0xd65f0000, TRANSFER_RETURN, 0, 0, false},	       /* ret */
	{0xfffffbff, 0xd65f0bff, TRANSFER_RETURN, 0, 0, true},	       /* retaa, retab */
	{0xfffffc1f, 0xd61f0000, TRANSFER_INDIRECT_JUMP, 0, 0, false}, /* br */
	{0xfefff800, 0xd61f0800, TRANSFER_INDIRECT_JUMP, 0, 0, true},  /* braa and its kin */
	{0xfffffc1f, 0xd63f0000, TRANSFER_CALL, 0, 0, false},	       /* blr */
	{0xfefff800, 0xd63f0800, TRANSFER_CALL, 0, 0, true},	       /* blraa and its kin */
	{0xffe0001f, 0xd4200000, TRANSFER_TRAP, 0, 0, true},	       /* brk */
	{0xffff0000, 0x00000000, TRANSFER_TRAP, 0, 0, true},	       /* udf */
	{0xff000000, 0xd4000000, TRANSFER_NONE, 0, 0, true},	       /* svc */
	{0xfff00000, 0xd5100000, TRANSFER_NONE, 0, 0, true},	       /* msr */
	{0x3f800000, 0x08000000, TRANSFER_NONE, 0, 0, true},	       /* exclusive access */
	{0, 0, TRANSFER_NONE, 0, 0, false},
};

static bool only_moves(uint32_t word)
{
	static const uint32_t moves[][2] = {
		{0x7fe0ffe0, 0x2a0003e0}, /* mov between registers */
		{0xff3ffc00, 0x1e204000}, /* fmov */
		{0x1f800000, 0x12800000}, /* movn, movz and movk */
		{0x7f8003e0, 0x320003e0}, /* mov of a bit mask */
		{0x9f000000, 0x90000000}, /* adrp */
		{0xff8003e0, 0x910003e0}, /* the address of a local */
		{0x3a0003e0, 0x380003e0}, /* a load or a store at sp */
	};

	for (size_t i = 0; i < sizeof(moves) / sizeof(*moves); i++)
		if ((word & moves[i][0]) == moves[i][1])
			return true;
	return false;
}

/* Arithmetic with a constant, or the load of one, into the register of Go's assembler. */
static bool go_restarts(uint32_t word)
{
	return (word & 31) == GO_TEMPORARY &&
	       ((word & 0x1c000000) == 0x10000000 || (word & 0xbf000000) == 0x18000000);
}

static bool decode(struct machine_code code, struct instruction *instruction)
{
	if (code.size < 4)
		return false;

	uint32_t word = code_number(code.bytes, 4);
	const struct branch_form *form = forms;

	while ((word & form->mask) != form->value)
		form++;
	*instruction = (struct instruction){
		.address = code.address,
		.size = 4,
		.transfer = form->transfer,
		.is_padding = word == NOP || word == 0,
		.only_moves = only_moves(word),
		.go_restarts = go_restarts(word),
		.is_landing_pad = word == BTI_C,
		.refuses_uprobe = form->refuses_uprobe,
	};
	if (form->target_bits)
		instruction->target = code.address + 4 * code_signed(word >> form->target_shift,
								     form->target_bits);
	return true;
}

/* Of `adr` in bytes, and of `adrp` in pages. */
static uint64_t distance_in(uint32_t word)
{
	return code_signed((word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21);
}

static uint64_t page_in(uint32_t word, uint64_t address)
{
	return (address & ~UINT64_C(0xfff)) + (distance_in(word) << 12);
}

/* An address is `adr`, or `adrp` for its page and then `add` for the rest. */
static size_t references(struct machine_code code, uint64_t *addresses, size_t room)
{
	uint64_t pages[32] = {0}; /* plus 1, as a small program has code in page 0 */
	size_t count = 0;

	for (; count < room && code.size >= 4; code = code_after(code, 4)) {
		uint32_t word = code_number(code.bytes, 4);
		uint64_t page = pages[word >> 5 & 31];

		if ((word & 0x9f000000) == 0x10000000)
			addresses[count++] = code.address + distance_in(word);
		else if ((word & 0x9f000000) == 0x90000000)
			pages[word & 31] = page_in(word, code.address) + 1;
		else if ((word & 0xffc00000) == 0x91000000 && page)
			addresses[count++] = page - 1 + (word >> 10 & 0xfff);
	}
	return count;
}

/* Linkers start a stub with `adrp x16` and `ldr x17, [x16, N]`, perhaps after a landing pad. */
static uint64_t stub_slot(struct machine_code code)
{
	if (code.size >= 4 && code_number(code.bytes, 4) == BTI_C)
		code = code_after(code, 4);
	if (code.size < 8)
		return 0;

	uint32_t page = code_number(code.bytes, 4);
	uint32_t load = code_number(code.bytes + 4, 4);

	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	return page_in(page, code.address) + UINT64_C(8) * (load >> 10 & 0xfff);
}

/* Clang calls an alias so without optimisation, and GCC anything under -fno-plt. */
static void follow_register(struct machine_code code, struct instruction *call)
{
	struct {
		uint64_t page; /* plus 1 */
		uint64_t target, slot;
	} registers[32] = {0};

	for (; code.size > 4; code = code_after(code, 4)) {
		uint32_t word = code_number(code.bytes, 4);
		uint64_t page = registers[word >> 5 & 31].page;
		uint64_t low = word >> 10 & 0xfff;
		bool adds = (word & 0xffc00000) == 0x91000000;
		bool loads = (word & 0xffc00000) == 0xf9400000;
		bool sets_page = (word & 0x9f000000) == 0x90000000;

		if (!adds && !loads && !sets_page)
			continue;
		registers[word & 31].page = sets_page ? page_in(word, code.address) + 1 : 0;
		registers[word & 31].target = adds && page ? page - 1 + low : 0;
		registers[word & 31].slot = loads && page ? page - 1 + 8 * low : 0;
	}

	unsigned through = code.size == 4 ? code_number(code.bytes, 4) >> 5 & 31 : 31;
	call->target = registers[through].target;
	call->slot = registers[through].slot;
}

/* `adrp x16`, `add x16` and `br x16`. */
static uint64_t veneer_target(struct machine_code code)
{
	struct instruction jump = {0};

	if (code.size >= 12 && code_number(code.bytes + 8, 4) == BR_X16)
		follow_register((struct machine_code){code.bytes, 12, code.address}, &jump);
	return jump.target;
}

const struct arch_code arch_code_arm64 = {
	.alignment = 4,
	.decode = decode,
	.references = references,
	.usage = arm64_usage,
	.stub_slot = stub_slot,
	.follow_register = follow_register,
	.veneer_target = veneer_target,
};

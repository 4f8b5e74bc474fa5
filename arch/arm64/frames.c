#include "arch/arm64/frames.h"

#include "arch/arm64/usage.h"

#define LOOKED_BACK 16

enum {
	FP = 29,
	LR,
	SP,
};

/* Loads and stores have the zero register where addresses have the stack pointer. */
static void add_transfer(struct frame_effect *effect, bool loads, unsigned number, unsigned base,
			 uint64_t offset)
{
	if (number != SP)
		effect_add(effect, loads ? MOVE_LOAD : MOVE_STORE, number, base, offset);
}

/* Both forms that update their base do so last here, and so `before` is what is added first. */
static bool add_memory_operation(uint32_t word, struct frame_effect *effect)
{
	bool is_vector = word >> 26 & 1;
	bool is_pair = (word & 0x3a000000) == 0x28000000;
	bool is_scaled = (word & 0x3b000000) == 0x39000000;
	bool is_whole = !is_vector && word >> 30 == (is_pair ? 2 : 3);
	unsigned base = word >> 5 & 31;
	unsigned mode = is_pair ? word >> 23 & 3 : is_scaled ? 0 : word >> 10 & 3;
	uint64_t offset = is_scaled ? (word >> 10 & 0xfff) * 8 : code_signed(word >> 12, 9);

	if (!is_pair && !is_scaled && (word & 0x3b200000) != 0x38000000)
		return false;
	if (is_pair)
		offset = code_signed(word >> 15, 7) << (2 + (word >> (is_vector ? 30 : 31)));

	uint64_t before = mode == 1 ? 0 : offset;
	if (is_whole)
		add_transfer(effect, word >> 22 & 1, word & 31, base, before);
	if (is_whole && is_pair)
		add_transfer(effect, word >> 22 & 1, word >> 10 & 31, base, before + 8);
	if (mode & 1)
		effect_add(effect, MOVE_COPY, base, base, offset);
	return is_whole;
}

/* GCC moves the size of a large frame to a register first. */
static bool find_constant(struct machine_code code, size_t offset, unsigned number,
			  uint64_t *constant)
{
	for (unsigned i = 0; i < LOOKED_BACK && offset >= 4; i++) {
		offset -= 4;

		uint32_t word = code_number(code.bytes + offset, 4);
		*constant = word >> 5 & 0xffff;
		if ((word & 0xffe0001f) == (0xd2800000 | number))
			return true;
		if (arm64_usage(code_after(code, offset), number) & ~USAGE_READS)
			break;
	}
	return false;
}

static void find_effect(struct machine_code code, size_t offset, struct frame_effect *effect)
{
	uint32_t word = code_number(code.bytes + offset, 4);
	unsigned to = word & 31;
	uint64_t amount = (uint64_t)(word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);

	/* add or sub, of a constant or of a register that holds one */
	if ((word & 0xbf800000) == 0x91000000 ||
	    ((word & 0xbfe0fc1f) == 0x8b20601f &&
	     find_constant(code, offset, word >> 16 & 31, &amount))) {
		effect_add(effect, MOVE_COPY, to, word >> 5 & 31,
			   word >> 30 & 1 ? -amount : amount);
		return;
	}
	if (add_memory_operation(word, effect))
		return;
	/* add or sub of a register, `and` with a mask, addvl */
	if (to == SP && ((word & 0x3f200000) == 0x0b200000 || (word & 0x7f800000) == 0x12000000 ||
			 (word & 0xffa0f800) == 0x04205000))
		effect_spoil(effect, SP);
	for (unsigned number = FP; number <= LR; number++)
		if ((to == number || (word >> 10 & 31) == number) &&
		    arm64_usage(code_after(code, offset), number) & (USAGE_WRITES | USAGE_SPOILS))
			effect_spoil(effect, number);
}

#define START_CONTEXT "\xe0\x03\x13\xaa" /* mov x0, x19 */

static const struct signal_frame rt_sigframe = {560, 568, {544, 464}, 552};

const struct arch_frames arch_frames_arm64 = {
	find_effect,
	(const struct known_code[]){
		/* rt_sigreturn */
		{KNOWN_BYTES("\x68\x11\x80\xd2\x01\0\0\xd4"), .is_returned_to = true,
		 .frame = &rt_sigframe},
		/* glibc's __startcontext: bare, after a nop, and after a landing pad */
		{KNOWN_BYTES(START_CONTEXT), .size = 12, .is_returned_to = true,
		 .begins_function = true},
		{KNOWN_BYTES("\x1f\x20\x03\xd5" START_CONTEXT), .size = 16, .is_returned_to = true,
		 .begins_function = true},
		{KNOWN_BYTES("\x5f\x24\x03\xd5" START_CONTEXT), .size = 16, .is_returned_to = true,
		 .begins_function = true},
		/* the child in musl's __clone */
		{KNOWN_BYTES("\xe1\x03\xc1\xa8\x20\0\x3f\xd6\xa8\x0b\x80\xd2\x01\0\0\xd4")},
		{0},
	},
};

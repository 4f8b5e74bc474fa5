#include "arch/ppc64le/frames.h"

#include "arch/ppc64le/code.h"

#define MFLR 0x7c0802a6
#define MTLR 0x7c0803a6
#define FIRST_FIELD 0x03e00000

enum {
	SP = 1,
	FP = 31,
	LINK = 65,
};

static bool add_move(uint32_t word, struct frame_effect *effect)
{
	unsigned first = word >> 21 & 31;
	unsigned second = word >> 16 & 31;
	uint32_t form = word & 0xfc000003;
	uint64_t offset = code_signed(word & ~3U, 16);

	if ((word & ~FIRST_FIELD) == MFLR)
		effect_add(effect, MOVE_COPY, first, LINK, 0);
	else if ((word & ~FIRST_FIELD) == MTLR)
		effect_add(effect, MOVE_COPY, LINK, first, 0);
	else if ((word & 0xfc0007ff) == 0x7c000378 && first == (word >> 11 & 31)) /* mr */
		effect_add(effect, MOVE_COPY, second, first, 0);
	else if (!second) /* as a base, r0 stands for zero */
		return false;
	else if (word >> 26 == 14) /* addi */
		effect_add(effect, MOVE_COPY, first, second, code_signed(word, 16));
	else if (form == 0xe8000000) /* ld */
		effect_add(effect, MOVE_LOAD, first, second, offset);
	else if (form == 0xf8000000) /* std */
		effect_add(effect, MOVE_STORE, first, second, offset);
	else if (form == 0xf8000001) /* stdu */
		effect_add(effect, MOVE_COPY, second, second, offset);
	return effect->count;
}

/* `may_set` has the base of every vector load, so of the extended forms only some count for r1. */
static void find_effect(struct machine_code code, size_t offset, struct frame_effect *effect)
{
	uint32_t word = code_number(code.bytes + offset, 4);
	unsigned extended = word >> 1 & 0x3ff;
	bool moves_stack = word >> 26 != 31 ? word >> 26 > 4
					    : extended == 181 || extended == 266 || extended == 40;
	struct instruction instruction;

	if (add_move(word, effect) ||
	    !arch_code_ppc64le.decode(code_after(code, offset), &instruction) ||
	    instruction.is_padding)
		return;
	if (instruction.may_set & 1)
		effect_spoil(effect, 0);
	if (instruction.may_set >> FP & 1)
		effect_spoil(effect, FP);
	if (instruction.may_set >> SP & 1 && moves_stack)
		effect_spoil(effect, SP);
}

static const struct signal_frame rt_sigframe = {240, 488, {480, 472}, 520};

const struct arch_frames arch_frames_ppc64le = {
	find_effect,
	(const struct known_code[]){
		/* rt_sigreturn in the vdso, whose CFI follows one pointer more than a rule can */
		{KNOWN_BYTES("\x80\0\x21\x38\xac\0\0\x38\x02\0\0\x44"), .is_returned_to = true,
		 .frame = &rt_sigframe, .frame_offset = 128, .popped_after = 4},
		/* the end of glibc's makecontext */
		{KNOWN_BYTES("\0\0\x21\xe8\x20\0\x61\xe8\x18\0\x41\xe8\x08\0\x63\xe8"), .size = 48,
		 .is_returned_to = true},
		/* the child in clone, of glibc and of musl: a call, and then the system call exit
		 */
		{KNOWN_BYTES("\x21\x04\x80\x4e\x18\0\x41\xe8\x01\0\0\x38\x02\0\0\x44")},
		{KNOWN_BYTES("\x21\x04\x80\x4e\x01\0\0\x38\x02\0\0\x44")},
		{0},
	},
};

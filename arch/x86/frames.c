#include "arch/x86/frames.h"

#include "arch/x86/decode.h"
#include "arch/x86/usage.h"

/* As instructions number them. */
enum {
	BX = 3,
	SP,
	BP,
	OTHER,
};

#define NO_INDEX 4

static unsigned dwarf_number(const struct x86_decoding *decoding, unsigned encoding)
{
	static const uint8_t wide[] = {[BX] = 3, [SP] = 7, [BP] = 6};

	if (encoding < BX || encoding >= OTHER)
		return 0;
	return decoding->long_mode ? wide[encoding] : encoding;
}

static unsigned named(const struct x86_decoding *decoding, unsigned field, unsigned rex_bit)
{
	return decoding->rex & rex_bit ? 0 : dwarf_number(decoding, field & 7);
}

/* Whether the operand is in memory, at a constant distance from the stack or frame pointer. */
static bool find_address(const struct x86_decoding *decoding, unsigned *base, uint64_t *offset)
{
	unsigned mode = decoding->modrm >> 6;
	bool has_sib = (decoding->modrm & 7) == SP;
	unsigned field = (has_sib ? decoding->sib : decoding->modrm) & 7;

	*base = named(decoding, field, REX_BASE);
	*offset = code_signed(decoding->displacement, mode == 1 ? 8 : 32);
	if (has_sib && ((decoding->sib >> 3 & 7) != NO_INDEX || decoding->rex & REX_INDEX))
		return false;
	return mode != 3 && *base && (field == SP || (field == BP && mode));
}

static bool add_stack_operation(const struct x86_decoding *decoding, unsigned opcode,
				struct frame_effect *effect)
{
	uint64_t word = decoding->long_mode ? 8 : 4;
	unsigned sp = dwarf_number(decoding, SP);
	unsigned number = named(decoding, opcode, REX_BASE);

	if (opcode == 0xc9) { /* leave */
		number = dwarf_number(decoding, BP);
		effect_add(effect, MOVE_COPY, sp, number, 0);
	}
	if ((opcode & ~7U) == 0x58 || opcode == 0xc9) {
		effect_add(effect, MOVE_COPY, sp, sp, word);
		effect_add(effect, MOVE_LOAD, number, sp, -word);
	} else if ((opcode & ~7U) == 0x50) {
		effect_add(effect, MOVE_COPY, sp, sp, -word);
		effect_add(effect, MOVE_STORE, number, sp, 0);
	} else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
		   (opcode == 0xff && modrm_extension(decoding) == 6) ||
		   (opcode == 0xe8 && !decoding->immediate)) {
		effect_add(effect, MOVE_COPY, sp, sp, -word);
	} else if (opcode == 0x9d || opcode == 0x8f) {
		effect_add(effect, MOVE_COPY, sp, sp, word);
	}
	return effect->count;
}

static bool add_move(const struct x86_decoding *decoding, unsigned opcode,
		     struct frame_effect *effect)
{
	unsigned reg = named(decoding, modrm_extension(decoding), REX_REGISTER);
	unsigned rm = named(decoding, decoding->modrm, REX_BASE);
	bool is_direct = decoding->modrm >> 6 == 3;
	unsigned base;
	uint64_t offset;
	bool is_in_frame = find_address(decoding, &base, &offset);

	if (decoding->long_mode ? !(decoding->rex & REX_WIDE) : decoding->short_operand)
		return false;
	if (is_direct && (opcode == 0x89 || opcode == 0x8b))
		effect_add(effect, MOVE_COPY, opcode == 0x89 ? rm : reg, opcode == 0x89 ? reg : rm,
			   0);
	else if (is_in_frame && (opcode == 0x89 || opcode == 0x8b))
		effect_add(effect, opcode == 0x89 ? MOVE_STORE : MOVE_LOAD, reg, base, offset);
	else if (is_in_frame && opcode == 0x8d)
		effect_add(effect, MOVE_COPY, reg, base, offset);
	else if (is_direct && (opcode == 0x81 || opcode == 0x83) &&
		 modrm_extension(decoding) % 5 == 0) /* add and sub */
		effect_add(effect, MOVE_COPY, rm, rm,
			   modrm_extension(decoding) ? -decoding->immediate : decoding->immediate);
	return effect->count;
}

/* Without REX, these have ah and ch where others have the stack and frame pointers. */
static bool sets_a_byte(unsigned opcode)
{
	return (opcode < 0x40 && opcode % 2 == 0) || (opcode & ~7U) == 0xb0 ||
	       (opcode & ~15U) == 0x190 ||
	       (opcode < 0x100 && is_among(opcode, "\x80\x86\x88\x8a\xc0\xc6\xd0\xd2\xf6\xfe"));
}

static bool moves_stack_otherwise(const struct x86_decoding *decoding, unsigned opcode)
{
	if (opcode == 0xc8 || (opcode & ~9U) == 0x1a0) /* enter; push or pop fs or gs */
		return true;
	if (decoding->long_mode || opcode > 0xff)
		return false;
	/* Some callees pop their arguments. The rest push or pop a segment, or all registers. */
	return opcode == 0xe8 || (opcode == 0xff && modrm_extension(decoding) == 2) ||
	       is_among(opcode, "\x06\x07\x0e\x16\x17\x1e\x1f\x60\x61");
}

/* 32-bit code makes a call to learn its own address, and at once adds the distance to its GOT. */
static bool fetches_address(struct machine_code next)
{
	return next.size > 2 &&
	       (next.bytes[0] == 0x05 || (next.bytes[0] == 0x81 && (next.bytes[1] & ~7U) == 0xc0 &&
					  next.bytes[1] != 0xc0 + SP));
}

static void find_effect(struct machine_code code, bool long_mode, struct frame_effect *effect)
{
	struct x86_decoding decoding;

	if (!read_instruction(&decoding, code, long_mode) || decoding.vector || decoding.rex2)
		return;

	unsigned opcode = decoding.map << 8 | decoding.opcode;
	if (add_stack_operation(&decoding, opcode, effect) || add_move(&decoding, opcode, effect))
		return;
	if (!long_mode && opcode == 0xe8 && fetches_address(code_after(code, decoding.size)))
		return;
	if (moves_stack_otherwise(&decoding, opcode)) {
		effect_spoil(effect, dwarf_number(&decoding, SP));
		return;
	}
	for (unsigned i = BX; i <= BP && (decoding.rex || !sets_a_byte(opcode)); i++) {
		unsigned number = dwarf_number(&decoding, i);
		bool is_exchanged = (opcode == 0x90 + i && !(decoding.rex & REX_BASE)) ||
				    (opcode == 0x87 && modrm_extension(&decoding) == i) ||
				    (opcode == 0x87 && (decoding.modrm & 0xc7) == 0xc0 + i);

		if ((opcode & 7) != i && (decoding.modrm & 7) != i &&
		    modrm_extension(&decoding) != i)
			continue;
		if (is_exchanged || (long_mode ? x86_usage_64 : x86_usage_32)(code, number) &
					    (USAGE_WRITES | USAGE_SPOILS))
			effect_spoil(effect, number);
	}
}

static void effect_64(struct machine_code code, size_t offset, struct frame_effect *effect)
{
	find_effect(code_after(code, offset), true, effect);
}

static void effect_32(struct machine_code code, size_t offset, struct frame_effect *effect)
{
	find_effect(code_after(code, offset), false, effect);
}

static const struct signal_frame ucontext_64 = {160, 168, {120, 128}, 0};
static const struct signal_frame sigcontext_32 = {28, 56, {24, 32}, 0};

#define START_CONTEXT "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff\x74"

const struct arch_frames arch_frames_x86_64 = {
	effect_64,
	(const struct known_code[]){
		/* rt_sigreturn, with its number moved to rax or to eax */
		{KNOWN_BYTES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), .is_returned_to = true,
		 .frame = &ucontext_64},
		{KNOWN_BYTES("\xb8\x0f\0\0\0\x0f\x05"), .is_returned_to = true,
		 .frame = &ucontext_64},
		/* glibc's __start_context, without and with endbr64 */
		{KNOWN_BYTES(START_CONTEXT), .size = 26, .is_returned_to = true},
		{KNOWN_BYTES("\xf3\x0f\x1e\xfa" START_CONTEXT), .is_returned_to = true},
		/* the child in musl's __clone */
		{KNOWN_BYTES("\x31\xed\x5f\x41\xff\xd1\x89\xc7\x31\xc0\xb0\x3c\x0f\x05")},
		{0},
	},
};

const struct arch_frames arch_frames_i386 = {
	effect_32,
	(const struct known_code[]){
		/* rt_sigreturn; and sigreturn, which first pops the signal's number */
		{KNOWN_BYTES("\xb8\xad\0\0\0\xcd\x80"), .is_returned_to = true,
		 .frame = &sigcontext_32, .frame_offset = 160},
		{KNOWN_BYTES("\x58\xb8\x77\0\0\0\xcd\x80"), .is_returned_to = true,
		 .frame = &sigcontext_32, .frame_offset = 4, .popped_after = 1},
		/* the end of glibc's makecontext */
		{KNOWN_BYTES("\x8d\x24\x9c\x83\x3c\x24\0\x74"), .size = 31, .is_returned_to = true},
		/* the child in musl's __clone */
		{KNOWN_BYTES("\x89\xe8\x31\xed\xff\xd0\x89\xc3\x31\xc0\x40\xcd\x80")},
		{0},
	},
};

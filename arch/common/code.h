/*
 * What choosing a site needs to know of machine code: how long each instruction is, where control
 * goes after it, and where a function is entered.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum transfer {
	TRANSFER_NONE,
	TRANSFER_CALL,
	TRANSFER_JUMP,
	TRANSFER_BRANCH, /* to `target` or to the next instruction */
	TRANSFER_INDIRECT_JUMP,
	TRANSFER_RETURN,
	TRANSFER_RETURN_IF,
	TRANSFER_TRAP,
};

struct instruction {
	uint64_t address;
	uint64_t target; /* of a direct call, jump or branch; otherwise 0 */
	uint64_t slot;	 /* the word that holds the target of a call, if it is fixed; or 0 */
	uint8_t size;
	uint8_t transfer;
	/* TRANSFER_RETURN_IF returns when this bit of the condition register has this value. */
	int8_t condition_bit; /* -1 if more than that decides */
	bool condition_value;
	bool is_padding;
	bool only_moves;      /* a register or a constant, to a register or to or from the stack */
	bool go_restarts;     /* it only starts a sequence that Go runs anew if it preempts it */
	bool is_landing_pad;  /* it only marks where an indirect call may go */
	bool refuses_uprobe;  /* the kernel would not arm one here, or would run it wrongly */
	bool keeps_registers; /* of one that refuses: it surely changes no integer register */
	uint32_t may_set;     /* integer registers, by DWARF number; only ppc64le says */
	int16_t increment;    /* if not 0, it only adds this to the one register in `may_set` */
};

/* What an instruction does with one register. */
enum {
	USAGE_READS = 1,
	USAGE_WRITES = 2, /* as its purpose, or a part of it */
	USAGE_SPOILS = 4, /* perhaps only in passing, as `pop` does to drop a word */
	USAGE_UNKNOWN = 8,
};

/* Some bytes of code and the address of the first. */
struct machine_code {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

struct arch_code {
	uint8_t alignment; /* of every instruction */

	/* Decodes the first instruction; false if it is cut short or is none. */
	bool (*decode)(struct machine_code code, struct instruction *instruction);

	/* Stores up to `room` addresses that a function computes, and returns how many. */
	size_t (*references)(struct machine_code code, uint64_t *addresses, size_t room);
	bool finds_all_references; /* since none is put together from several instructions */

	/* The address of the word through which the code jumps at once, or 0. NULL means 0. */
	uint64_t (*stub_slot)(struct machine_code code);

	/*
	 * The same where the code counts from the register that points into the GOT: whether it
	 * does, and how far the word is from the GOT's start. May be NULL.
	 */
	bool (*stub_offset)(struct machine_code code, uint64_t *offset);
	/* The same of a call through a register, which ends the code and is set up in it. */
	bool (*call_offset)(struct machine_code code, uint64_t *offset);
	const char *stub_base; /* the section that is that GOT, if not .got */

	/* Where a veneer goes that the kernel made for a module's far call, or 0. NULL means 0. */
	uint64_t (*veneer_target)(struct machine_code code);

	/* The fixed address that the first instruction reads or writes, or 0. NULL means 0. */
	uint64_t (*accessed)(struct machine_code code);

	/*
	 * Where the call or jump through a register that ends the code goes, if the code sets that
	 * to a fixed address, or else to the word at one: sets `target` or `slot`. May be NULL.
	 */
	void (*follow_register)(struct machine_code code, struct instruction *call);

	/* USAGE_ bits of the first instruction for a register that passes arguments or results. */
	unsigned (*usage)(struct machine_code code, unsigned number);

	/* From a symbol to the point that all callers pass, by its st_other. NULL means 0. */
	unsigned (*local_entry)(unsigned char st_other);
	/* The same for a function without a symbol, by its first two instructions. */
	unsigned (*local_entry_in)(struct machine_code code);

	/*
	 * The kernel finds that point itself only when it is given a bare name. In any other form,
	 * an entry is this far into the function.
	 */
	uint8_t unnamed_kernel_entry;

	const char *condition_register; /* its name; only with conditional returns */
};

static inline struct machine_code code_after(struct machine_code code, size_t size)
{
	return (struct machine_code){code.bytes + size, code.size - size, code.address + size};
}

/* The first `size` bytes as a little-endian number. */
static inline uint64_t code_number(const uint8_t *bytes, unsigned size)
{
	uint64_t number = 0;

	while (size--)
		number = number << 8 | bytes[size];
	return number;
}

/* The low `bits` bits, sign-extended in two's complement. */
static inline uint64_t code_signed(uint64_t number, unsigned bits)
{
	uint64_t sign = UINT64_C(1) << (bits - 1);

	return ((number & (2 * sign - 1)) ^ sign) - sign;
}

/*
 * What differs between architectures, as one table each. Registers are known by their DWARF
 * numbers. Every table is in every build, so a file of any machine can be read on any other.
 */
#pragma once

#include "arch/common/tls_abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_REGISTER (-1)
#define SYSCALL_ARGUMENTS 6

struct arch_code;
struct arch_frames;
struct call;
struct operand;

struct register_list {
	unsigned count;
	uint8_t numbers[16];
};

struct convention {
	struct register_list arguments; /* the integer registers, in the order they are used */
	struct register_list results;
	uint8_t result_address; /* takes that of a result in memory; 0 if the first argument does */
	unsigned float_count;	/* how many floating-point registers take arguments */
	unsigned stack_offset;	/* from the CFA to the first argument that found no register */

	/* Decides where a call's arguments and results lie; see arch/common/call.h. */
	void (*place)(struct call *call);
};

/* A kernel function that takes a system call's arguments as a `struct pt_regs *`. */
struct syscall_wrapper {
	const char *prefix;
	bool optional; /* some configurations give this name to a function with plain parameters */
	uint8_t argument_size;
	uint16_t offsets[SYSCALL_ARGUMENTS];
};

struct arch {
	const char *name;
	uint16_t elf_machine;
	uint8_t elf_class;
	uint8_t word_size;
	const struct arch *kernel; /* that runs such programs: itself, or x86-64 for i386 */
	const struct arch_code *code;
	const struct arch_frames *frames;

	/* As struct pt_regs names them; NULL for one that a probe cannot read. */
	const char *const *registers;
	unsigned register_count;

	/*
	 * Those with no DWARF number, which are numbered on from `register_count`. Ends with NULL.
	 */
	const char *const *other_registers;
	const char *program_counter;
	const char *const
		*pt_regs; /* of a kernel: the names of that struct's words, up to a NULL */
	int (*register_alias)(const char *name); /* an assembler's spelling, or NO_REGISTER */

	int stack_pointer;
	int frame_pointer;	     /* points at the address of the caller's frame */
	uint8_t saved_return_offset; /* from there to a return address */
	uint8_t cfa_bases[2]; /* which compilers count a CFA from, if not from the stack pointer */
	bool signs_returns;   /* so a saved one can have a signature in its top bits */
	int link_register;    /* NO_REGISTER where a call pushes the return address */
	int goroutine_register;		/* or NO_REGISTER */
	bool callee_pops_result;	/* the hidden pointer to a result in memory */
	bool local_calls_differ;	/* optimisers give static functions another convention */
	bool clang_keeps_structs_whole; /* so callers pass all of one, or none */
	bool stacks_hold_link; /* a walk's second frame is the link register, whatever that holds */
	bool first_return_is_zero;  /* the entry point jumps on, and so is in no stack */
	uint32_t got_relocation;    /* fills a GOT slot with a variable's address */
	uint32_t ifunc_relocation;  /* fills one with what the resolver at its addend returns */
	uint16_t uretprobe_syscall; /* by which newer kernels' trampoline returns; or 0 */
	const struct tls_abi *tls;  /* NULL if thread-local variables cannot be read */
	struct convention c;
	struct convention go;
	const struct syscall_wrapper *syscall_wrappers; /* ends with a NULL prefix */

	/* Reads an SDT operand without its size; see arch/common/operand.h. */
	bool (*parse_operand)(const struct arch *arch, const char *text, struct operand *operand);
};

/*
 * The same number, or NO_REGISTER for one that a probe cannot read, such as a floating-point one.
 */
int arch_dwarf_register(const struct arch *arch, uint64_t number);

/* Of one of `registers` or `other_registers`; otherwise NULL. */
const char *arch_register_name(const struct arch *arch, uint64_t number);

/* The number of one of `registers`, by its name there or by an assembler's; or NO_REGISTER. */
int arch_register_number(const struct arch *arch, const char *name);

/* The same, but for `other_registers` too. */
int arch_any_register(const struct arch *arch, const char *name);

/* Where a register that has a name lies in the struct pt_regs of the machine's `kernel`. */
unsigned arch_register_offset(const struct arch *arch, uint64_t number);

/* How far the CFA is above the stack pointer, at an entry or on a return instruction. */
unsigned arch_entry_frame_size(const struct arch *arch);

/*
 * An assembler for BPF: a list of instructions, whose jumps name labels. It keeps its first error,
 * which loading reports, so whoever emits code need check nothing.
 */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/common/refusal.h"

#include <linux/bpf.h>
#include <stdint.h>

/*
 * A jump reaches 32,767 instructions, and the verifier adds some of its own between the two ends.
 * Code of this length is safe.
 */
#define CODE_MOST_INSTRUCTIONS 16000

/* A helper takes R1 to R5 and spoils them, and answers in R0. R10 is the end of the stack. */
enum bpf_register {
	R0,
	R1,
	R2,
	R3,
	R4,
	R5,
	R6,
	R7,
	R8,
	R9,
	R10,
};

/* It means something only in the code that made it. */
struct label {
	unsigned index;
};

struct code_line {
	struct bpf_insn bits;
	struct label target;  /* of a jump */
	const char *comment;  /* on what begins here; or NULL */
	const char *map_name; /* if it loads a map or an address in one */
};

struct code {
	GArray *instructions; /* struct code_line */
	GArray *places;	      /* unsigned: for each label, the instruction that follows it */
	GStringChunk *strings;
	const char *comment; /* for the next instruction */
	char *error;
	unsigned repeated;     /* how many instructions the verifier walks in the loops of loop.h */
	bool has_wide_scratch; /* frame.h says what that is */
};

struct code *code_new(void);
void code_free(struct code *code);
DEFINE_OWNED(code, code_free)

static inline unsigned code_length(const struct code *code)
{
	return code->instructions->len;
}

/* A new label; and where it stands, which is before the next instruction. */
struct label code_label(struct code *code);
void code_place(struct code *code, struct label label);

/* Says in the listing what the next instructions are for. */
void code_comment(struct code *code, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The code cannot be made, which is a bug. */
void code_fail(struct code *code, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Equal for code that has the same instructions, whatever its comments. */
GBytes *code_fingerprint(const struct code *code);

/*
 * The struct code_line as the kernel takes them: with the jumps filled in, and without those that
 * nothing reaches, which the verifier would refuse.
 */
GArray *code_assemble(const struct code *code, GError **error);

void emit(struct code *code, struct code_line instruction);

void emit_move(struct code *code, enum bpf_register to, enum bpf_register from);
void emit_constant(struct code *code, enum bpf_register to, uint64_t value);

/* `operation` is BPF_ADD or the like. A constant is extended by its sign. */
void emit_alu(struct code *code, uint8_t operation, enum bpf_register to, enum bpf_register from);
void emit_alu_constant(struct code *code, uint8_t operation, enum bpf_register to, int32_t value);

/* Reverses the order of all eight, as every supported machine is little-endian. */
void emit_reverse_bytes(struct code *code, enum bpf_register number);

/* to = base + offset */
void emit_address(struct code *code, enum bpf_register to, enum bpf_register base, int offset);

/* `size` is 1, 2, 4 or 8 bytes. A load extends with zeros. */
void emit_load(struct code *code, unsigned size, enum bpf_register to, enum bpf_register base,
	       int offset);
void emit_store(struct code *code, unsigned size, enum bpf_register base, int offset,
		enum bpf_register from);
void emit_store_constant(struct code *code, unsigned size, enum bpf_register base, int offset,
			 int32_t value);

/* Of 4 or 8 bytes. It is the only atomic operation that Linux 5.10 has. */
void emit_atomic_add(struct code *code, unsigned size, enum bpf_register base, int offset,
		     enum bpf_register from);

/* From Linux 5.12 at the earliest. Of 8 bytes, and a barrier. Leaves the old value in `operand`. */
void emit_atomic_fetch(struct code *code, uint8_t operation, enum bpf_register address,
		       enum bpf_register operand);

/* The same, but it stores `from` only if the old value equals R0, and leaves that value in R0. */
void emit_compare_and_swap(struct code *code, enum bpf_register base, int offset,
			   enum bpf_register from);

/* `test` is BPF_JEQ or the like. */
void emit_jump(struct code *code, struct label target);
void emit_branch(struct code *code, uint8_t test, enum bpf_register left, enum bpf_register right,
		 struct label target);
void emit_branch_constant(struct code *code, uint8_t test, enum bpf_register left, int32_t right,
			  struct label target);

void emit_call(struct code *code, enum bpf_func_id helper);
void emit_return(struct code *code, int32_t value);

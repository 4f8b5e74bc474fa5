/*
 * Nothing tells a program where a stack ends. But the first thread's ends where the program began,
 * the C library puts any other thread's just below what its thread pointer points to, and a
 * goroutine's bounds begin its `g`. The nearest of those above the stack pointer is taken as the
 * end.
 *
 * If that is far away, the thread is on a coroutine's stack or on an alternate stack for signals. A
 * signal's frame leads back to the thread's own stack, so the top of that is copied too.
 */
#include "fs/engine/scope/kernel_reader.h"
#include "fs/engine/unwind/internal.h"

#define MOST_COPIED (256 << 10)
#define LARGEST_STACK (8 << 20)
#define COPIED_BLINDLY (32 << 10)

#define RED_ZONE 512 /* a leaf can save registers below the stack pointer */
#define STACK_HIGH_IN_G WORD
#define TID_SHIFT 42 /* no id has more than 22 bits */

enum {
	SAVED_SP = SAVED_LAST - WORD,
	SAVED_DISTANCE = SAVED_SP - WORD, /* from there to the stack's end */
	SAVED_OWN_END = SAVED_DISTANCE - WORD,
	SAVED_FROM = SAVED_OWN_END - WORD, /* what is left to copy */
	SAVED_TO = SAVED_FROM - WORD,
	SAVED_SIZE = SAVED_TO - WORD,
};

void emit_member(struct code *code, enum bpf_register to, int saved, int offset)
{
	emit_load(code, WORD, R0, R10, saved);
	emit_kernel_copy(code, -WORD, R0, offset, WORD);
	emit_load(code, WORD, to, R10, -WORD);
}

static void emit_piece(struct code *code, enum bpf_register to, int offset)
{
	emit_address(code, to, SCRATCH, piece_in_scratch(code) + offset);
}

/* Sends R3 bytes from R2. */
static void emit_send_piece(struct code *code, const struct unwinder *unwinder)
{
	emit_map(code, R1, stack_copies_ring(unwinder->copies)->map);
	emit_constant(code, R4, 0);
	emit_call(code, BPF_FUNC_ringbuf_output);
}

/* A page that is not resident, such as that of a large buffer, gives an empty piece. */
static void emit_copy_stretch(struct code *code, const struct unwinder *unwinder, int most)
{
	struct label done = code_label(code);
	struct loop loop = emit_loop(code, most / PIECE_BYTES + 2);

	emit_load(code, WORD, R3, R10, SAVED_FROM);
	emit_load(code, WORD, R2, R10, SAVED_TO);
	emit_alu(code, BPF_SUB, R2, R3);
	emit_exit_unless(code, BPF_JSGT, R2, 0, done);

	/* R2 = the lesser of that and the rest of the page. */
	emit_move(code, R4, R3);
	emit_alu_constant(code, BPF_OR, R4, PIECE_BYTES - 1);
	emit_alu_constant(code, BPF_ADD, R4, 1);
	emit_store(code, WORD, R10, SAVED_FROM, R4);
	emit_alu(code, BPF_SUB, R4, R3);
	emit_alu(code, BPF_SUB, R2, R4);
	emit_at_most(code, R2, 0);
	emit_alu(code, BPF_ADD, R2, R4);
	emit_alu_constant(code, BPF_AND, R2, 2 * PIECE_BYTES - 1);
	emit_store(code, WORD, R10, SAVED_SIZE, R2);

	emit_piece(code, R1, 0);
	emit_store(code, WORD, R1, offsetof(struct piece_header, address), R3);
	emit_address(code, R1, R1, sizeof(struct piece_header));
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_alu_constant(code, BPF_ARSH, R0, 63);
	emit_alu_constant(code, BPF_XOR, R0, -1);
	emit_load(code, WORD, R3, R10, SAVED_SIZE);
	emit_alu(code, BPF_AND, R3, R0);
	emit_alu_constant(code, BPF_AND, R3, 2 * PIECE_BYTES - 1);
	emit_alu_constant(code, BPF_ADD, R3, sizeof(struct piece_header));
	emit_piece(code, R2, 0);
	emit_send_piece(code, unwinder);
	emit_loop_end(code, &loop);
	code_place(code, done);
}

/* Takes the address in R0 as the stack's end, if it is the nearest so far. */
static void emit_consider_end(struct code *code)
{
	struct label further = code_label(code);

	emit_load(code, WORD, R1, R10, SAVED_SP);
	emit_alu(code, BPF_SUB, R0, R1);
	emit_load(code, WORD, R1, R10, SAVED_DISTANCE);
	emit_branch(code, BPF_JGE, R0, R1, further);
	emit_store(code, WORD, R10, SAVED_DISTANCE, R0);
	code_place(code, further);
}

static void emit_register(struct code *code, int number)
{
	emit_member(code, R0, SAVED_REGISTERS, (int)arch_register_offset(arch_running(), number));
}

/* Outside Go the register holds anything, so the stack pointer has to lie within the bounds. */
static void emit_consider_goroutine(struct code *code)
{
	struct label other = code_label(code);

	emit_register(code, arch_running()->goroutine_register);
	emit_move(code, R3, R0);
	emit_address(code, R1, R10, -2 * WORD);
	emit_constant(code, R2, 2 * WORD);
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_load(code, WORD, R0, R10, -2 * WORD + STACK_HIGH_IN_G);
	emit_load(code, WORD, R1, R10, -2 * WORD);
	emit_load(code, WORD, R2, R10, SAVED_SP);
	emit_branch(code, BPF_JGT, R1, R2, other);

	/* Its size is a power of two. */
	emit_move(code, R2, R0);
	emit_alu(code, BPF_SUB, R2, R1);
	emit_address(code, R1, R2, -1);
	emit_alu(code, BPF_AND, R1, R2);
	emit_branch_constant(code, BPF_JNE, R1, 0, other);
	emit_consider_end(code);
	code_place(code, other);
}

/* Sets SAVED_DISTANCE and SAVED_OWN_END. */
static void emit_find_end(struct code *code, const struct user_layout *layout)
{
	struct label is_first = code_label(code);

	WALK_GET(code, R0, sources.frame.of[UNWOUND_SP]);
	emit_store(code, WORD, R10, SAVED_SP, R0);
	emit_store_constant(code, WORD, R10, SAVED_DISTANCE, LARGEST_STACK);
	emit_member(code, R0, SAVED_MM, layout->start_stack);
	emit_store(code, WORD, R10, SAVED_OWN_END, R0);
	emit_consider_end(code);
	if (layout->thread_pointer)
		emit_member(code, R0, SAVED_TASK, layout->thread_pointer);
	else
		emit_register(code, arch_running()->tls->pointer_register);
	EMIT_GET(code, R1, header.tid);
	EMIT_GET(code, R2, header.pid);
	emit_branch(code, BPF_JEQ, R1, R2, is_first);
	emit_store(code, WORD, R10, SAVED_OWN_END, R0);
	code_place(code, is_first);
	emit_consider_end(code);
	emit_consider_goroutine(code);
}

static void emit_copy_stack(struct code *code, const struct unwinder *unwinder)
{
	struct label is_near = code_label(code), done = code_label(code);

	emit_find_end(code, unwinder->layout);
	emit_load(code, WORD, R1, R10, SAVED_DISTANCE);
	emit_branch_constant(code, BPF_JLT, R1, LARGEST_STACK, is_near);
	emit_constant(code, R1, COPIED_BLINDLY);
	code_place(code, is_near);
	emit_at_most(code, R1, MOST_COPIED);
	emit_load(code, WORD, R0, R10, SAVED_SP);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_store(code, WORD, R10, SAVED_TO, R1);
	emit_alu_constant(code, BPF_SUB, R0, RED_ZONE);
	emit_alu_constant(code, BPF_AND, R0, -WORD);
	emit_store(code, WORD, R10, SAVED_FROM, R0);
	emit_copy_stretch(code, unwinder, MOST_COPIED);

	emit_load(code, WORD, R0, R10, SAVED_DISTANCE);
	emit_branch_constant(code, BPF_JLE, R0, MOST_COPIED, done);
	emit_load(code, WORD, R0, R10, SAVED_OWN_END);
	emit_store(code, WORD, R10, SAVED_TO, R0);
	emit_alu_constant(code, BPF_SUB, R0, COPIED_BLINDLY);
	emit_store(code, WORD, R10, SAVED_FROM, R0);
	emit_copy_stretch(code, unwinder, COPIED_BLINDLY);
	code_place(code, done);
}

/* Only the innermost frame's rule can use any register. */
static void emit_copy_registers(struct code *code, const struct unwinder *unwinder)
{
	struct label done = code_label(code);

	WALK_GET(code, R0, depth);
	emit_branch_constant(code, BPF_JNE, R0, 0, done);
	emit_piece(code, R1, 0);
	emit_store_constant(code, WORD, R1, offsetof(struct piece_header, address),
			    PIECE_OF_REGISTERS);
	emit_address(code, R1, R1, sizeof(struct piece_header));
	emit_constant(code, R2, pt_regs_bytes());
	emit_load(code, WORD, R3, R10, SAVED_REGISTERS);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_piece(code, R2, 0);
	emit_constant(code, R3, sizeof(struct piece_header) + pt_regs_bytes());
	emit_send_piece(code, unwinder);
	code_place(code, done);
}

static void emit_describe_hit(struct code *code)
{
	EMIT_GET(code, R0, header.time);
	WALK_SET(code, time, R0);
	EMIT_GET(code, R1, header.tid);
	emit_alu_constant(code, BPF_LSH, R1, TID_SHIFT);
	emit_alu(code, BPF_ADD, R0, R1);
	WALK_SET(code, header.copy, R0);
	emit_piece(code, R1, 0);
	emit_store(code, WORD, R1, offsetof(struct piece_header, copy), R0);
	emit_store_constant(code, WORD, SCRATCH, IN_WALK(header.address), PIECE_OF_WALK);
	emit_load(code, sizeof(uint32_t), R0, STACK_HEADER, IN_HEADER(pid));
	WALK_SET(code, pid, R0);
	emit_load(code, sizeof(uint32_t), R0, STACK_HEADER, IN_HEADER(salt));
	WALK_SET(code, salt, R0);
}

void emit_copy(struct code *code, const struct unwinder *unwinder)
{
	struct label done = code_label(code);

	code_comment(code, "leave the rest of the stack to the daemon");
	emit_describe_hit(code);
	emit_copy_registers(code, unwinder);
	emit_copy_stack(code, unwinder);

	WALK_GET(code, R3, returns_size);
	emit_branch_constant(code, BPF_JGT, R3, SIZE_IN_WALK(returns), done);
	emit_alu_constant(code, BPF_ADD, R3, offsetof(struct walk, returns));
	emit_address(code, R2, SCRATCH, IN_SCRATCH(work));
	emit_send_piece(code, unwinder);
	emit_branch_constant(code, BPF_JNE, R0, 0, done);
	WALK_GET(code, R0, header.copy);
	emit_store(code, WORD, STACK_HEADER, IN_HEADER(copy), R0);
	code_place(code, done);
}

/*
 * A read of the program's memory costs as much as two steps. So the walk first goes through whole
 * pages of the stack, with one read for each, and only then reads frame by frame. The verifier
 * cannot take a loop that chooses whether to read, so each page has a loop of its own.
 */
#include "fs/engine/unwind/walk_code.h"

#include "fs/engine/scope/kernel_reader.h"
#include "fs/engine/unwind/internal.h"

#define MM_ALIGNMENT_BITS 6
#define LOWEST_STACK 0x10000

#define WHOLE_PAGES 3
#define MOST_FRAMES_OF_PAGE 48

/* In the loops it takes STACK_HEADER's place: the window's distance from the step's sources. */
#define WINDOW R9

#define IN_RULE(member) ((int)offsetof(struct cached_rule, member))
#define RULE_GET(code, to, rule, member)                                                           \
	emit_load(code, sizeof(((struct cached_rule *)NULL)->member), to, rule, IN_RULE(member))
#define IN_FRAME(unwound) (IN_WALK(sources.frame) + (unwound)*WORD)

enum {
	SAVED_SALT = SAVED_LAST - WORD,	  /* times KEY_MULTIPLIER */
	SAVED_FRAMES = SAVED_SALT - WORD, /* the address of the record's first user frame */
	SAVED_RULE = SAVED_FRAMES - WORD,
	SAVED_PIECE = SAVED_RULE - WORD, /* the address of what has been read of a page */
	SAVED_PIECE_SIZE = SAVED_PIECE - WORD,
};

/* Sets STACK_HEADER. */
static void emit_find_header(struct code *code, struct label impossible)
{
	EMIT_GET(code, R0, header.values_size);
	emit_alu_constant(code, BPF_ADD, R0, WORD - 1);
	emit_alu_constant(code, BPF_AND, R0, -WORD);
	emit_branch_constant(code, BPF_JGT, R0, scratch_value_bytes(code->has_wide_scratch),
			     impossible);
	emit_address(code, STACK_HEADER, SCRATCH, IN_SCRATCH(values));
	emit_alu(code, BPF_ADD, STACK_HEADER, R0);
	emit_store(code, WORD, R10, SAVED_HEADER, STACK_HEADER);
	emit_load(code, 1, R0, STACK_HEADER, IN_HEADER(kernel_frames));
	emit_alu_constant(code, BPF_AND, R0, MOST_KERNEL_FRAMES);
	emit_alu_constant(code, BPF_MUL, R0, WORD);
	emit_alu(code, BPF_ADD, R0, STACK_HEADER);
	emit_address(code, R0, R0, sizeof(struct stack_header));
	emit_store(code, WORD, R10, SAVED_FRAMES, R0);
}

/* An exec changes `mm`, but the next one may get the same again. */
static void emit_salt(struct code *code, const struct user_layout *layout)
{
	emit_call(code, BPF_FUNC_get_current_task);
	emit_store(code, WORD, R10, SAVED_TASK, R0);
	emit_member(code, R0, SAVED_TASK, layout->mm);
	emit_store(code, WORD, R10, SAVED_MM, R0);
	emit_alu_constant(code, BPF_RSH, R0, MM_ALIGNMENT_BITS);
	emit_constant(code, R2, KEY_MULTIPLIER);
	emit_alu(code, BPF_MUL, R0, R2);
	EMIT_GET(code, R1, header.pid);
	emit_alu(code, BPF_XOR, R0, R1);
	emit_store(code, sizeof(uint32_t), STACK_HEADER, IN_HEADER(salt), R0);
	emit_load(code, sizeof(uint32_t), R0, STACK_HEADER, IN_HEADER(salt));
	emit_alu(code, BPF_MUL, R0, R2);
	emit_store(code, WORD, R10, SAVED_SALT, R0);
}

/* From the struct pt_regs at `offset` from `base`. */
static void emit_take_registers(struct code *code, enum bpf_register base, int offset)
{
	const struct arch *arch = arch_running();
	const int numbers[FRAME_REGISTERS] = {
		[UNWOUND_PC] = arch_any_register(arch, arch->program_counter),
		[UNWOUND_FRAME_POINTER] = arch->cfa_bases[0],
		[UNWOUND_BASE_POINTER] = arch->cfa_bases[1],
		[UNWOUND_LINK] = arch->link_register,
		[UNWOUND_SP] = arch->stack_pointer,
	};

	for (int i = 0; i < FRAME_REGISTERS; i++) {
		if (numbers[i] == NO_REGISTER)
			emit_constant(code, R0, 0);
		else
			emit_load(code, WORD, R0, base,
				  offset + (int)arch_register_offset(arch, numbers[i]));
		emit_store(code, WORD, SCRATCH, IN_FRAME(i), R0);
	}
	emit_store_constant(code, WORD, SCRATCH, IN_WALK(sources.zero), 0);
}

/* The kernel's own threads have zeros there, or its own addresses. An exiting one has no `mm`. */
static void emit_registers_in_kernel(struct code *code, const struct user_layout *layout,
				     struct label none)
{
	EMIT_GET(code, R0, header.tid);
	emit_branch_constant(code, BPF_JEQ, R0, 0, none);
	emit_member(code, R3, SAVED_TASK, layout->kernel_stack);
	emit_alu_constant(code, BPF_ADD, R3, layout->registers);
	emit_store(code, WORD, R10, SAVED_REGISTERS, R3);
	emit_address(code, R1, SCRATCH, IN_WALK(returns));
	emit_constant(code, R2, pt_regs_bytes());
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_take_registers(code, SCRATCH, IN_WALK(returns));
	emit_load(code, WORD, R0, SCRATCH, IN_FRAME(UNWOUND_PC));
	emit_branch_constant(code, BPF_JSLT, R0, 0, none);
	emit_load(code, WORD, R0, SCRATCH, IN_FRAME(UNWOUND_SP));
	emit_branch_constant(code, BPF_JSLT, R0, LOWEST_STACK, none);
}

static void emit_pending_returns(struct code *code, const struct return_layout *layout)
{
	const int instance = -(int)sizeof(struct return_instance);
	struct label done = code_label(code);

	emit_constant(code, R0, 0);
	WALK_SET(code, returns_used, R0);
	WALK_SET(code, returns_size, R0);
	if (!layout->utask)
		return;
	code_comment(code, "read the return addresses that uretprobes have replaced");
	emit_member(code, R0, SAVED_TASK, layout->utask);
	emit_branch_constant(code, BPF_JEQ, R0, 0, done);
	emit_kernel_copy(code, -WORD, R0, layout->first, WORD);

	struct loop loop = emit_loop(code, MOST_RETURN_INSTANCES);
	_Static_assert(offsetof(struct return_instance, next) + WORD ==
			       sizeof(struct return_instance),
		       "each read leaves the next address where the first one is");
	emit_load(code, WORD, R0, R10, -WORD);
	emit_exit_unless(code, BPF_JNE, R0, 0, done);
	emit_kernel_copy(code, instance, R0, layout->stack, sizeof(struct return_instance));
	emit_move(code, R1, ROUND);
	emit_alu_constant(code, BPF_MUL, R1, sizeof(struct pending_return));
	emit_address(code, R2, R1, sizeof(struct pending_return));
	WALK_SET(code, returns_size, R2);
	emit_alu(code, BPF_ADD, R1, SCRATCH);
	emit_load(code, WORD, R0, R10, instance + (int)offsetof(struct return_instance, stack));
	emit_store(code, WORD, R1, IN_WALK(returns[0].stack), R0);
	emit_load(code, WORD, R0, R10, instance + (int)offsetof(struct return_instance, address));
	emit_store(code, WORD, R1, IN_WALK(returns[0].address), R0);
	emit_loop_end(code, &loop);
	code_place(code, done);
}

/* With an address in R5: R1 = its rule's number, if it has one, and else something larger. */
static void emit_look_up(struct code *code, const struct rule_cache *cache)
{
	emit_load(code, WORD, R3, R10, SAVED_SALT);
	emit_alu(code, BPF_XOR, R3, R5);
	emit_constant(code, R0, KEY_MULTIPLIER);
	emit_alu(code, BPF_MUL, R0, R3);
	emit_alu_constant(code, BPF_RSH, R0, 64 - SET_BITS);
	emit_alu_constant(code, BPF_LSH, R0, g_bit_nth_msf(WAYS * WORD, -1));
	emit_shared(code, R2, cache->map, offsetof(struct rule_tables, sets));
	emit_alu(code, BPF_ADD, R2, R0);
	emit_load(code, WORD, R1, R2, 0);
	emit_load(code, WORD, R2, R2, WORD);
	emit_alu_constant(code, BPF_LSH, R3, RULE_BITS);
	emit_alu(code, BPF_XOR, R1, R3);
	emit_alu(code, BPF_XOR, R2, R3);

	/* R0 is all ones if the first is the key's. */
	emit_move(code, R0, R1);
	emit_alu_constant(code, BPF_RSH, R0, RULE_BITS);
	emit_alu_constant(code, BPF_SUB, R0, 1);
	emit_alu_constant(code, BPF_ARSH, R0, 63);
	emit_alu(code, BPF_XOR, R1, R2);
	emit_alu(code, BPF_AND, R1, R0);
	emit_alu(code, BPF_XOR, R1, R2);
}

/* Records the frame at hand, and leaves its rule in R4. */
static void emit_add_frame(struct code *code, const struct rule_cache *cache, struct label unknown)
{
	emit_load(code, 1, R0, SCRATCH, IN_WALK(depth));
	emit_alu_constant(code, BPF_LSH, R0, 3);
	emit_load(code, WORD, R4, R10, SAVED_FRAMES);
	emit_alu(code, BPF_ADD, R4, R0);
	emit_load(code, WORD, R5, SCRATCH, IN_FRAME(UNWOUND_PC));
	emit_store(code, WORD, R4, 0, R5);
	emit_look_up(code, cache);
	emit_exit_unless(code, BPF_JLT, R1, CACHED_RULES, unknown);
	emit_store(code, RULE_BITS / 8, R4, FRAME_RULE_SHIFT / 8, R1);
	emit_alu_constant(code, BPF_LSH, R1, g_bit_nth_msf(sizeof(struct cached_rule), -1));
	emit_shared(code, R4, cache->map, offsetof(struct rule_tables, rules));
	emit_alu(code, BPF_ADD, R4, R1);
}

/* to = the next value of a register, by the rule in R4. Spoils R0. */
static void emit_source(struct code *code, enum bpf_register to, int unwound)
{
	int source = IN_RULE(from) + unwound * (int)sizeof(struct register_source);

	emit_load(code, sizeof(uint16_t), to, R4,
		  source + (int)offsetof(struct register_source, place));
	emit_alu(code, BPF_AND, to, WINDOW);
	emit_load(code, 1, R0, R4, source + (int)offsetof(struct register_source, offset));
	emit_alu(code, BPF_ADD, to, R0);
	emit_alu(code, BPF_ADD, to, SCRATCH);
	emit_load(code, WORD, to, to, IN_WALK(sources));
}

/* to = a member of the rule in R4 that has 32 bits and a sign. */
static void emit_signed(struct code *code, enum bpf_register to, int in_rule)
{
	emit_load(code, sizeof(int32_t), to, R4, in_rule);
	emit_alu_constant(code, BPF_LSH, to, 32);
	emit_alu_constant(code, BPF_ARSH, to, 32);
}

/* R3 = the address of the window of the rule in R4. */
static void emit_find_window(struct code *code)
{
	RULE_GET(code, R3, R4, window_base);
	emit_alu(code, BPF_ADD, R3, SCRATCH);
	emit_load(code, WORD, R3, R3, IN_WALK(sources));
	emit_signed(code, R0, IN_RULE(window_offset));
	emit_alu(code, BPF_ADD, R3, R0);
	RULE_GET(code, R0, R4, address_bits);
	emit_alu(code, BPF_AND, R3, R0);
}

/* Keeps R4. */
static void emit_read_window(struct code *code, struct label end)
{
	RULE_GET(code, R0, R4, address_bits);
	emit_exit_unless(code, BPF_JNE, R0, 0, end);
	emit_find_window(code);
	RULE_GET(code, R2, R4, window_size);
	emit_address(code, R1, SCRATCH, piece_in_scratch(code));
	emit_store(code, WORD, R10, SAVED_RULE, R4);
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_exit_unless(code, BPF_JEQ, R0, 0, end);
	emit_load(code, WORD, R4, R10, SAVED_RULE);
	emit_constant(code, WINDOW, piece_in_scratch(code) - IN_WALK(sources));
}

/* From the address in R3 to the end of its page. */
static void emit_read_page(struct code *code, struct label failed)
{
	emit_store(code, WORD, R10, SAVED_PIECE, R3);
	emit_move(code, R2, R3);
	emit_alu_constant(code, BPF_XOR, R2, -1);
	emit_alu_constant(code, BPF_AND, R2, PIECE_BYTES - 1);
	emit_alu_constant(code, BPF_ADD, R2, 1);
	emit_store(code, WORD, R10, SAVED_PIECE_SIZE, R2);
	emit_address(code, R1, SCRATCH, piece_in_scratch(code));
	emit_call(code, BPF_FUNC_probe_read_user);
	emit_branch_constant(code, BPF_JNE, R0, 0, failed);
}

/* Keeps R4, and leaves the window's address in R3 if that is `beyond` what has been read. */
static void emit_window_in_page(struct code *code, struct label beyond)
{
	emit_find_window(code);
	emit_move(code, WINDOW, R3);
	emit_load(code, WORD, R0, R10, SAVED_PIECE);
	emit_alu(code, BPF_SUB, WINDOW, R0);
	emit_load(code, WORD, R0, R10, SAVED_PIECE_SIZE);
	RULE_GET(code, R1, R4, window_size);
	emit_alu(code, BPF_SUB, R0, R1);
	emit_alu(code, BPF_SUB, R0, WINDOW);
	emit_alu(code, BPF_OR, R0, WINDOW);
	emit_exit_unless(code, BPF_JSGE, R0, 0, beyond);
	emit_alu_constant(code, BPF_AND, WINDOW, PIECE_BYTES - 1);
	emit_alu_constant(code, BPF_ADD, WINDOW, piece_in_scratch(code) - IN_WALK(sources));
}

/*
 * With the next address in R5 and the stack pointer in R3. A trampoline's rule changes nothing, but
 * uses up one pending return, and takes its address if it is that frame's. Keeps R3 and R4.
 */
static void emit_pass_trampoline(struct code *code)
{
	const int32_t used_bits = SIZE_IN_WALK(returns) - sizeof(struct pending_return);

	WALK_GET(code, R1, returns_used);
	RULE_GET(code, R0, R4, is_trampoline);
	emit_alu_constant(code, BPF_LSH, R0, g_bit_nth_msf(sizeof(struct pending_return), -1));
	emit_alu(code, BPF_ADD, R0, R1);
	WALK_SET(code, returns_used, R0);
	emit_alu_constant(code, BPF_AND, R1, used_bits);
	emit_alu(code, BPF_ADD, R1, SCRATCH);

	/* R0 is all ones if the stack pointer is no further above the entry's than a return pops.
	 */
	emit_load(code, WORD, R2, R1, IN_WALK(returns[0].stack));
	emit_move(code, R0, R3);
	emit_alu(code, BPF_SUB, R0, R2);
	emit_move(code, R2, R0);
	emit_alu_constant(code, BPF_SUB, R0, (int32_t)arch_entry_frame_size(arch_running()) + 1);
	emit_alu_constant(code, BPF_XOR, R2, -1);
	emit_alu(code, BPF_AND, R0, R2);
	emit_alu_constant(code, BPF_RSH, R0, 63);
	RULE_GET(code, R2, R4, is_trampoline);
	emit_alu(code, BPF_AND, R0, R2);

	emit_load(code, WORD, R2, R1, IN_WALK(returns[0].address));
	emit_alu_constant(code, BPF_SUB, R2, 1);
	emit_choose(code, R5, R0, R2);
}

/* All of a frame's registers are read before any is written. */
static void emit_step(struct code *code, bool may_be_trampoline)
{
	const bool has_link = arch_running()->link_register != NO_REGISTER;

	emit_source(code, R5, UNWOUND_PC);
	RULE_GET(code, R0, R4, is_call);
	emit_alu(code, BPF_SUB, R5, R0);
	emit_source(code, R3, UNWOUND_SP);
	emit_signed(code, R0, IN_RULE(sp_addend));
	emit_alu(code, BPF_ADD, R3, R0);
	RULE_GET(code, R0, R4, address_bits);
	emit_alu(code, BPF_AND, R3, R0);
	if (may_be_trampoline)
		emit_pass_trampoline(code);
	RULE_GET(code, R0, R4, address_bits);
	emit_alu(code, BPF_AND, R5, R0);

	/* No rule takes a value from the program counter. */
	emit_store(code, WORD, SCRATCH, IN_FRAME(UNWOUND_PC), R5);
	emit_source(code, R1, UNWOUND_FRAME_POINTER);
	emit_source(code, R2, UNWOUND_BASE_POINTER);
	if (has_link) {
		emit_source(code, R5, UNWOUND_LINK);
		emit_store(code, WORD, SCRATCH, IN_FRAME(UNWOUND_LINK), R5);
	}
	emit_store(code, WORD, SCRATCH, IN_FRAME(UNWOUND_FRAME_POINTER), R1);
	emit_store(code, WORD, SCRATCH, IN_FRAME(UNWOUND_BASE_POINTER), R2);
	emit_store(code, WORD, SCRATCH, IN_FRAME(UNWOUND_SP), R3);
	WALK_GET(code, R0, depth);
	emit_alu_constant(code, BPF_ADD, R0, 1);
	WALK_SET(code, depth, R0);
}

/* From the address in R3, where it leaves the next page's. At `no_frame` the rule is in R4. */
static void emit_walk_page(struct code *code, const struct rule_cache *cache, struct label no_frame,
			   struct label rest)
{
	struct label next = code_label(code);

	emit_read_page(code, rest);

	struct loop loop = emit_loop(code, MOST_FRAMES_OF_PAGE);
	emit_add_frame(code, cache, rest);
	RULE_GET(code, R0, R4, is_frame);
	emit_exit_unless(code, BPF_JNE, R0, 0, no_frame);
	emit_window_in_page(code, next);
	emit_step(code, false);
	emit_loop_end(code, &loop);
	code_place(code, next);
}

static void emit_walk_rest(struct code *code, const struct rule_cache *cache, struct label unknown,
			   struct label end)
{
	struct loop loop = emit_loop(code, MOST_USER_FRAMES);

	emit_add_frame(code, cache, unknown);
	WALK_GET(code, R0, depth);
	emit_exit_unless(code, BPF_JLT, R0, MOST_USER_FRAMES - 1, end);
	emit_read_window(code, end);
	emit_step(code, true);
	emit_loop_end(code, &loop);
	emit_jump(code, end);
}

static void emit_walk(struct code *code, const struct unwinder *unwinder)
{
	struct label no_frame = code_label(code), rest = code_label(code);
	struct label unknown = code_label(code), end = code_label(code);

	_Static_assert(WHOLE_PAGES * MOST_FRAMES_OF_PAGE < MOST_USER_FRAMES, "they fit");
	code_comment(code, "step from frame to frame by the cached rules");
	emit_store_constant(code, SIZE_IN_WALK(depth), SCRATCH, IN_WALK(depth), 0);
	emit_load(code, WORD, R3, SCRATCH, IN_FRAME(UNWOUND_SP));
	for (int page = 0; page < WHOLE_PAGES; page++)
		emit_walk_page(code, unwinder->cache, no_frame, rest);
	emit_jump(code, rest);

	code_place(code, no_frame);
	RULE_GET(code, R0, R4, is_trampoline);
	emit_branch_constant(code, BPF_JEQ, R0, 0, end);
	code_place(code, rest);
	emit_pending_returns(code, &unwinder->layout->returns);
	emit_walk_rest(code, unwinder->cache, unknown, end);

	code_place(code, unknown);
	emit_load(code, WORD, STACK_HEADER, R10, SAVED_HEADER);
	emit_copy(code, unwinder);
	code_place(code, end);
}

void emit_unwind(struct code *code, const struct unwinder *unwinder, enum plan_kind kind)
{
	struct label done = code_label(code);

	code_comment(code, "unwind the program's stack");
	emit_find_header(code, done);
	emit_salt(code, unwinder->layout);
	if (kind == PLAN_PROGRAM) {
		emit_store(code, WORD, R10, SAVED_REGISTERS, CONTEXT);
		emit_take_registers(code, CONTEXT, 0);
	} else {
		emit_registers_in_kernel(code, unwinder->layout, done);
	}
	emit_walk(code, unwinder);

	emit_load(code, WORD, STACK_HEADER, R10, SAVED_HEADER);
	WALK_GET(code, R0, depth);
	emit_alu_constant(code, BPF_ADD, R0, 1);
	emit_store(code, 1, STACK_HEADER, IN_HEADER(user_frames), R0);
	emit_alu_constant(code, BPF_MUL, R0, WORD);
	EMIT_GET(code, R1, size);
	emit_alu(code, BPF_ADD, R1, R0);
	EMIT_SET(code, size, R1);
	code_place(code, done);
}

/* What the parts of the code that unwinds agree on. */
#pragma once

#include "arch/machines.h"
#include "fs/engine/bpf/loop.h"
#include "fs/engine/unwind/unwinder.h"

#define WORD ((int)sizeof(uint64_t))

/* The struct stack_header. ROUND takes R8. */
#define STACK_HEADER R9
#define IN_HEADER(member) ((int)offsetof(struct stack_header, member))

#define IN_WALK(member) (IN_SCRATCH(work) + (int)offsetof(struct walk, member))
#define SIZE_IN_WALK(member) sizeof(((struct walk *)NULL)->member)
#define WALK_GET(code, to, member)                                                                 \
	emit_load(code, SIZE_IN_WALK(member), to, SCRATCH, IN_WALK(member))
#define WALK_SET(code, member, from)                                                               \
	emit_store(code, SIZE_IN_WALK(member), SCRATCH, IN_WALK(member), from)

/* On the program's stack. The words above these are for one read at a time. */
enum {
	SAVED_TASK = -5 * WORD,
	SAVED_MM = SAVED_TASK - WORD,
	SAVED_REGISTERS = SAVED_MM - WORD, /* the address of the thread's struct pt_regs */
	SAVED_HEADER = SAVED_REGISTERS - WORD,
	SAVED_LAST = SAVED_HEADER,
};

static inline int pt_regs_bytes(void)
{
	return (int)g_strv_length((char **)arch_running()->pt_regs) * WORD;
}

/* Room for a piece of the stack. The scratch's end is free until a call's beginning is appended. */
static inline int piece_in_scratch(const struct code *code)
{
	bool is_wide = code->has_wide_scratch;

	return IN_SCRATCH(header) + scratch_record_bytes(is_wide) - scratch_begin_bytes(is_wide);
}

/* to = the word at `offset` from the kernel's address in a saved word, or 0. */
void emit_member(struct code *code, enum bpf_register to, int saved, int offset);

/* Sends the rest of the stack, from the frame at hand on, and notes that in the header. */
void emit_copy(struct code *code, const struct unwinder *unwinder);

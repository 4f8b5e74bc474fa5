/*
 * What unwinding needs to know of code that has no call frame information: what an instruction does
 * to the frame, and the few sequences that are entered without a call.
 */
#pragma once

#include "arch/common/code.h"

enum move_kind {
	MOVE_COPY,  /* `number` = `base` + `offset` */
	MOVE_STORE, /* `number` goes to the word there */
	MOVE_LOAD,
	MOVE_SPOIL, /* `number` gets some other value */
};

struct frame_move {
	uint8_t kind; /* enum move_kind */
	uint8_t number, base;
	int32_t offset;
};

/*
 * It is complete for the stack pointer, the frame pointer and the link register. Of other registers
 * it has only what prologues and epilogues do. A call counts as having returned.
 */
struct frame_effect {
	unsigned count;
	struct frame_move moves[4];
};

static inline void effect_add(struct frame_effect *effect, enum move_kind kind, unsigned number,
			      unsigned base, uint64_t offset)
{
	effect->moves[effect->count++] = (struct frame_move){kind, number, base, (int32_t)offset};
}

static inline void effect_spoil(struct frame_effect *effect, unsigned number)
{
	effect_add(effect, MOVE_SPOIL, number, 0, 0);
}

/* Where a signal's frame has the interrupted registers, from its start. */
struct signal_frame {
	uint16_t stack_pointer, program_counter, cfa_bases[2], link_register;
};

/* A signal's trampoline, or else the code in which a thread or a context begins. */
struct known_code {
	const char *bytes;
	uint8_t length;
	uint8_t size;	      /* of all of it, if that is more */
	bool is_returned_to;  /* so the byte before it stands for it */
	bool begins_function; /* the bytes are common elsewhere */

	const struct signal_frame *frame;
	uint8_t frame_offset; /* from the stack pointer, */
	uint8_t popped_after; /* or 0 from this many bytes on */
};

#define KNOWN_BYTES(text) .bytes = (text), .length = sizeof(text) - 1

struct arch_frames {
	/* Of the instruction at that offset of the code. `effect` starts empty. */
	void (*effect)(struct machine_code code, size_t offset, struct frame_effect *effect);

	const struct known_code *known; /* ends with NULL bytes */
};

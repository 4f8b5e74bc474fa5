/*
 * What programs and the daemon share for unwinding a thread's stack.
 *
 * Only the daemon knows which file lies at an address, and that file's rule for the frame there.
 * But a copy of the stack costs kilobytes a hit, and the kernel could not count equal ones. So a
 * program unwinds by itself, with a cache of the rules that the daemon has needed so far. At an
 * address that is not in the cache it sends a copy of the rest of the stack. The daemon finishes
 * the walk in that, and adds each rule to the cache.
 *
 * Other code can come to lie at an address, and the cache then has the wrong rule. So a record says
 * which rule was used for each frame, and the daemon checks that when it names the frames.
 */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/task/return_instances.h"
#include "fs/stack/unwind.h"

#define WINDOW_BYTES 128

/* With a window on the stack, all that a step can take a register's next value from. */
struct step_sources {
	struct frame_registers frame;
	uint64_t zero;
};

#define IN_WINDOW UINT16_MAX

struct register_source {
	uint16_t place; /* IN_WINDOW, or 0 for the step's sources */
	uint8_t offset;
	uint8_t unused;
};

/*
 * A rule in a form that a program applies without a branch: it finds one stretch of the stack, the
 * window, and then picks each register from that or from the step's sources.
 */
struct cached_rule {
	uint64_t address_bits; /* 0 if the walk ends here */
	int32_t window_offset;
	int32_t sp_addend;
	struct register_source from[FRAME_REGISTERS];
	uint8_t window_base; /* an offset in the sources */
	uint8_t window_size;
	uint8_t is_call;
	uint8_t is_trampoline;
	uint8_t is_frame; /* neither that nor the end */
	uint8_t unused[23];
};

#define RULE_BITS 16
#define CACHED_RULES (1U << 14) /* the first is never used */

/*
 * An entry has a key's low 48 bits, above the number of its rule, so it changes in one store. The
 * key is an address, mixed with a salt that stands for the address space.
 */
#define SET_BITS 17
#define WAYS 2
#define KEY_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

struct rule_tables {
	struct cached_rule rules[CACHED_RULES];
	_Atomic uint64_t sets[1U << SET_BITS][WAYS];
};

/* In a record, a frame has the number of the rule that was used there above its address; or 0. */
#define FRAME_RULE_SHIFT (64 - RULE_BITS)

static inline uint64_t frame_address(uint64_t frame)
{
	return frame & UINT64_MAX >> RULE_BITS;
}

/* The ring of copies has these, each followed by its bytes. A copy ends with a struct walk. */
struct piece_header {
	uint64_t copy; /* as in the hit's struct stack_header */
	uint64_t address;
};

enum {
	PIECE_OF_WALK,
	PIECE_OF_REGISTERS, /* the thread's struct pt_regs */
};

#define PIECE_BYTES 4096 /* the most; none crosses such a boundary, so it is on one page */

struct pending_return {
	uint64_t stack;
	uint64_t address;
};

/* A program's walk, which lies in its scratch's `work`. */
struct walk {
	struct piece_header header;
	uint64_t time; /* these three are the hit's */
	uint32_t pid;
	uint32_t salt;
	uint32_t depth;	       /* how many of the record's frames come before the one at hand */
	uint16_t returns_used; /* these two are in bytes */
	uint16_t returns_size; /* it is sent only up to the end of that */
	struct step_sources sources;
	struct pending_return returns[MOST_RETURN_INSTANCES];
};

_Static_assert(sizeof(struct walk) <= SIZE_IN_SCRATCH(work), "it fits");

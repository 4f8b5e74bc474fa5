/*
 * What the parts of a probe's program agree on. BPF has 512 bytes of stack, so a program builds its
 * record in scratch memory, and then copies it to a ring.
 *
 * Unless it says otherwise, the code of each emit_ function keeps CONTEXT and SCRATCH, and spoils
 * the other registers, the stack and the scratch's `work`.
 */
#pragma once

#include "fs/engine/bpf/code.h"
#include "fs/record/graph_mark.h"
#include "resolver/plan/plan.h"

#include <stddef.h>

#define CONTEXT R6 /* struct pt_regs, or a tracepoint's record */
#define SCRATCH R7 /* struct scratch */

/*
 * A hit's record has these, each padded to 8 bytes:
 *
 *   struct record_header
 *   the values            as fs/record/values.h lays them out
 *   struct stack_header   if the probe takes stacks; then the frames that it counts, in that order
 *   a second record       at a SITE_CALL_END: that of the call's beginning, without user frames;
 *                         at a span's end: that of its start, with the stack that the start takes
 *   struct graph_mark     in a graph, where only the ends of the function itself have a stack
 */
struct record_header {
	uint64_t time; /* by the kernel's own CLOCK_MONOTONIC */
	uint32_t tid;  /* these two are the host's */
	uint32_t pid;
	uint32_t site;	  /* its index in the plan; in a ring, with RECORD_IS_COUNTED */
	uint32_t refused; /* how many records its ring had no room for so far; wraps around */
	uint16_t cpu;
	uint16_t values_size;
};

#define RECORD_IS_COUNTED (1 << 30) /* for the summary, by the kernel */

static inline unsigned record_site(const struct record_header *header)
{
	return header->site & ~RECORD_IS_COUNTED;
}

enum stack_flag {
	STACK_HAS_CALLER = 1,
	STACK_LACKS_KERNEL = 2, /* those frames could not be taken */
};

struct stack_header {
	uint64_t caller; /* in the kernel: what the site's formula of that name gave */
	uint64_t copy;	 /* the id of the copy that has the rest of the user's frames; or 0 */
	uint32_t pid;	 /* in the daemon's pid namespace, or 0 */
	uint32_t salt;	 /* of its addresses, in the cache of rules; see unwind/shared.h */
	uint8_t kernel_frames;
	uint8_t user_frames;
	uint8_t flags;
};

#define MOST_VALUE_BYTES 8960
#define MOST_KERNEL_FRAMES 127
#define MOST_USER_FRAMES 255
#define MOST_KERNEL_STACK_BYTES                                                                    \
	(sizeof(struct stack_header) + MOST_KERNEL_FRAMES * sizeof(uint64_t))
#define MOST_STACK_BYTES (MOST_KERNEL_STACK_BYTES + MOST_USER_FRAMES * sizeof(uint64_t))

struct begin_record {
	struct record_header header;
	uint8_t values[MOST_VALUE_BYTES + MOST_KERNEL_STACK_BYTES];
};

/* What a hit is to the overhead guard, as far as its probe's sites have run. */
enum hit_use {
	HIT_IDLE,
	HIT_OF_CALL,
	HIT_OUTSIDE, /* the scope */
};

/* Which span a hit belongs to. */
struct span_key {
	uint64_t hashes[2];
	uint64_t seal; /* equal at a span's two hits, unless it has been voided */
};

struct scratch {
	struct begin_record begin; /* of the call or the span that is ending; see IN_BEGIN */

	uint64_t claim;
	uint64_t spare_bit;
	uint64_t pid_tgid;   /* as bpf_get_current_pid_tgid gives it */
	uint64_t address;    /* of a program's site at run time, or 0 if that is unknown */
	uint32_t size;	     /* of the record so far, from `header` on; a multiple of 8 */
	uint32_t begin_size; /* the same of `begin` */
	uint32_t use;	     /* enum hit_use, if the plan has idle hits */
	uint32_t function;   /* by which the site's calls are paired */
	struct span_key span;
	struct graph_mark graph;
	uint64_t has_stack; /* in a graph: this record */
	uint64_t work[160];

	struct record_header header;
	uint8_t values[MOST_VALUE_BYTES + MOST_STACK_BYTES + sizeof(struct begin_record)];
};

_Static_assert(offsetof(struct scratch, values) + MOST_VALUE_BYTES <= INT16_MAX,
	       "an instruction's offset reaches all that has a fixed place");

#define IN_SCRATCH(member) ((int)offsetof(struct scratch, member))
#define SIZE_IN_SCRATCH(member) sizeof(((struct scratch *)NULL)->member)

#define EMIT_GET(code, to, member)                                                                 \
	emit_load(code, SIZE_IN_SCRATCH(member), to, SCRATCH, IN_SCRATCH(member))
#define EMIT_SET(code, member, from)                                                               \
	emit_store(code, SIZE_IN_SCRATCH(member), SCRATCH, IN_SCRATCH(member), from)
#define EMIT_SET_CONSTANT(code, member, value)                                                     \
	emit_store_constant(code, SIZE_IN_SCRATCH(member), SCRATCH, IN_SCRATCH(member), value)

/*
 * A probe that can record more than MOST_STRING_BYTES of a buffer has a wide scratch, in which each
 * half of an event has room for two whole ones. SCRATCH points into the middle of that, so that
 * all that has a fixed place stays within reach of an instruction's offset. `begin` then begins
 * earlier, after the filter's table, and `values` ends later.
 */
#define WIDE_EXTRA_BYTES (2 * (MOST_BUFFER_BYTES - MOST_STRING_BYTES))
#define FILTER_TABLE_BYTES (256 * (int)sizeof(uint64_t))

/* How much of a scratch lies before SCRATCH. */
static inline int scratch_lead(bool is_wide)
{
	return is_wide ? FILTER_TABLE_BYTES + WIDE_EXTRA_BYTES : 0;
}

static inline int scratch_extra(bool is_wide)
{
	return is_wide ? WIDE_EXTRA_BYTES : 0;
}

static inline int scratch_value_bytes(bool is_wide)
{
	return MOST_VALUE_BYTES + scratch_extra(is_wide);
}

static inline int scratch_string_bytes(bool is_wide)
{
	return is_wide ? MOST_BUFFER_BYTES : MOST_STRING_BYTES;
}

static inline int scratch_begin_bytes(bool is_wide)
{
	return (int)sizeof(struct begin_record) + scratch_extra(is_wide);
}

/* With both halves. */
static inline int scratch_record_bytes(bool is_wide)
{
	return (int)sizeof(struct scratch) - IN_SCRATCH(header) + 2 * scratch_extra(is_wide);
}

/* It changes no string's offset in its block, and bounds one for the verifier without a branch. */
static inline int scratch_offset_mask(bool is_wide)
{
	return is_wide ? 0xffff : 0x3fff;
}

/* A string must be in it wherever the verifier thinks that it begins, and so must one more word. */
static inline unsigned scratch_size(bool is_wide)
{
	int record_end = IN_SCRATCH(header) + scratch_record_bytes(is_wide);
	int string_end = IN_SCRATCH(values) + scratch_offset_mask(is_wide) + 1 +
			 scratch_string_bytes(is_wide) + (int)sizeof(uint64_t);

	return scratch_lead(is_wide) + MAX(record_end, string_end);
}

_Static_assert(MOST_VALUE_BYTES <= 0x3fff && MOST_VALUE_BYTES + WIDE_EXTRA_BYTES <= UINT16_MAX,
	       "the masks keep each offset, and `values_size` holds each size");

#define IN_BEGIN(is_wide, member) (IN_SCRATCH(begin.member) - scratch_extra(is_wide))

#define BEGIN_GET(code, to, member)                                                                \
	emit_load(code, SIZE_IN_SCRATCH(begin.member), to, SCRATCH,                                \
		  IN_BEGIN((code)->has_wide_scratch, member))

/* Turns the addresses of a hit's call chain into "outer;inner". */
#pragma once

#include "fs/stack/kernel_names.h"
#include "fs/stack/tasks.h"

#define CUT_SHORT "[truncated]"

enum stack_kind {
	STACK_NONE = 0,
	STACK_KERNEL = 1,
	STACK_USER = 2,
	STACK_BOTH = STACK_KERNEL | STACK_USER,
};

/* Innermost first. */
struct address_list {
	const uint64_t *addresses;
	size_t length;
	bool has_failed; /* so there are none, although there should be */
	bool is_cut;	 /* the outermost are missing */
};

/* What has been found out about one hit. */
struct call_chain {
	unsigned site; /* its index in the plan */
	pid_t pid;
	uint64_t time;		    /* by record_clock; only the kernel's frames need it */
	struct address_list kernel; /* where the thread was, and then return addresses */
	struct address_list user;   /* as in struct frame_registers */

	/* In the kernel: the probed function's return address, or at a timer the link register. */
	bool has_caller;
	uint64_t caller;
};

struct stack_namer;

/* Borrows both. `kernel` is NULL if no frames are the kernel's. */
struct stack_namer *stack_namer_new(const struct plan *plan, struct kernel_names *kernel);
void stack_namer_free(struct stack_namer *namer);

/* What this kernel's stacks can lack, or NULL. */
const char *stack_blind_spot(const struct stack_namer *namer);

/*
 * Adds the kernel's frames to the text of the program's, and sets how many they are. The result is
 * valid until the next call.
 */
const char *stack_name(struct stack_namer *namer, const char *user, const struct call_chain *chain,
		       unsigned *kernel_frames);

/* Turns the addresses of a hit's call chain into "outer;inner". */
#pragma once

#include "fs/stack/kernel_names.h"
#include "fs/stack/tasks.h"

enum stack_kind {
	STACK_NONE = 0,
	STACK_KERNEL = 1,
	STACK_USER = 2,
	STACK_BOTH = STACK_KERNEL | STACK_USER,
};

/* Innermost first: where the thread was, and then return addresses. */
struct address_list {
	const uint64_t *addresses;
	size_t length;
	bool has_failed; /* so there are none, although there should be */
};

/* What the kernel has found out about one hit. */
struct call_chain {
	unsigned site; /* its index in the plan */
	pid_t pid;
	uint64_t time; /* by record_clock; only the kernel's frames need it */
	struct address_list kernel;
	struct address_list user;
	bool has_caller;
	uint64_t caller;   /* the probed function's return address, read at the site itself */
	bool skips_caller; /* for certain, where the site has one */
	uint64_t called; /* at a timer, `caller` counts only if this is in the interrupted function
			  */
};

struct stack_namer;

/* Borrows both. `kernel` is NULL if no frames are the kernel's. */
struct stack_namer *stack_namer_new(const struct plan *plan, struct kernel_names *kernel);
void stack_namer_free(struct stack_namer *namer);

/* What this kernel's stacks can lack, or NULL. */
const char *stack_blind_spot(const struct stack_namer *namer);

/* The text is valid until the next call. Sets how many of its frames are the kernel's. */
const char *stack_name(struct stack_namer *namer, struct tasks *tasks,
		       const struct call_chain *chain, unsigned *kernel_frames);

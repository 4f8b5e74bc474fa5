/* The instructions at which a call of an out-of-line copy in a program can end. */
#pragma once

#include "resolver/site/position/position.h"

struct exits {
	GArray *positions;	 /* struct position: each sees some of the returns */
	GPtrArray *unseen;	 /* char: each jump by which it leaves, or may leave, past those */
	GPtrArray *interposable; /* char: each followed jump that may bind to another file */
	bool calls;		 /* it makes a call, or may in code that cannot be read */
	bool has_callee_returns; /* some of the positions are `is_in_callee` */
	bool has_part;		 /* it jumps to its own .part */
	bool is_unreadable;	 /* in part, or it has a return that takes no probe */
};

/* Whether a uretprobe would kill the program on this kernel, should it run under seccomp. */
bool image_uretprobes_kill(const struct image *image);

/* With `follows`, a tail call that can be followed gives positions and is not unseen. */
struct exits *exits_find(struct position_set *set, const struct copy *copy, bool follows);
void exits_free(struct exits *exits);
DEFINE_OWNED(exits, exits_free)

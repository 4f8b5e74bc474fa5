/* The ways in which a call of an out-of-line copy in a program can end. */
#pragma once

#include "resolver/site/position.h"

struct exits {
	GArray *positions;  /* struct position: each sees some of the returns */
	GPtrArray *unseen;  /* char: each jump by which it leaves, or may leave, past those */
	GPtrArray *doubts;  /* char: each jump that was followed, but may lead to another file */
	bool calls;	    /* or may, in code that cannot be read */
	bool borrows;	    /* some of the positions do */
	bool has_part;	    /* it jumps to its own .part */
	bool is_unreadable; /* in part, or it has a return that takes no probe */
};

/* Whether this kernel's would, should the program run under seccomp. */
bool image_uretprobes_kill(const struct image *image);

/* With `follows`, a tail call that can be followed gives positions and is not unseen. */
struct exits *exits_find(struct survey *survey, const struct copy *copy, bool follows);
void exits_free(struct exits *exits);
DEFINE_OWNED(exits, exits_free)

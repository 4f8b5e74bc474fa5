/* Chooses the functions that a graph probes beneath its own. */
#pragma once

#include "resolver/plan/follow.h"
#include "resolver/site/copy/copy.h"

struct followed_function {
	struct image *image;
	const struct symbol *symbol;
	unsigned depth;	   /* in calls from the graph's function; 0 if that is not known */
	bool is_asked_for; /* by a name or a glob in `follow` */
};

struct followed {
	GArray *functions;    /* struct followed_function: those asked for, and then the nearest */
	GPtrArray *notes;     /* char */
	GHashTable *left_out; /* by reason, a GPtrArray of names */
};

/* `copies` are those of the graph's function. Refuses a name or a glob that matches nothing. */
struct followed *followed_find(GPtrArray *images, GArray *copies, const struct follow_words *follow,
			       GError **error);
void followed_free(struct followed *followed);
DEFINE_OWNED(followed, followed_free)

/* `reason` follows "left out, as". Both are copied. */
void followed_leave_out(struct followed *followed, const char *reason, const char *name);

/* Adds the notes, and one for each reason. */
void followed_describe(const struct followed *followed, GPtrArray *notes);

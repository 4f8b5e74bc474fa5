/* The `follow` setting of a graph: which callees it probes. */
#pragma once

#include "resolver/common/owned.h"
#include "resolver/common/refusal.h"

#define DEFAULT_FOLLOW_DEPTH 3
#define DEEPEST_IN_GRAPH 63 /* the outermost call is 0 */

struct follow_words {
	unsigned depth;	     /* of direct callees */
	GPtrArray *added;    /* char: names and globs */
	GPtrArray *excluded; /* likewise, without their `-` */
	GString *shown;	     /* the words, with single spaces */
};

/* `text` may be NULL. */
struct follow_words *follow_parse(const char *text, GError **error);
void follow_free(struct follow_words *parsed);
DEFINE_OWNED(follow_words, follow_free)

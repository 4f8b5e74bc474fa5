/* The setting `match`: the fields by which the end of a span finds its start. */
#pragma once

#include "fs/probe/plans/word.h"
#include "resolver/plan/plan.h"

/* Each word is the name that a field has in the plan of its side. They go in pairs. */
struct match {
	GArray *ends;
	GArray *starts;
	GString *shown; /* as the file reads back */
};

/* Borrows the text, which may be blank. `args` says which names are its own. */
struct match *match_parse(const char *text, const char *args, GError **error);
void match_free(struct match *match);
DEFINE_OWNED(match, match_free)

/* Whether each hit has that field of either side, without its being recorded. */
bool match_is_builtin(const char *name);

/* Gives a span's two plans their lists. Refuses fields that could never be equal. */
bool match_apply(const struct match *match, struct plan *end, GError **error);

/* Parses one word of `args`. */
#pragma once

#include "resolver/value/args/arg_spec.h"

/* Where a prefix does not apply, `start` or `out` is a variable like any other. */
struct word_syntax {
	bool has_start;
	bool is_of_call;	 /* so a word may have `out.` */
	GHashTable *out_members; /* the NAMEs for which `out.NAME` is a member even so; or NULL */
};

/* Refuses a word that is not well formed. `position`, from 1, names a field that has no other. */
struct arg_spec *arg_spec_parse(const char *text, unsigned position,
				const struct word_syntax *syntax, GError **error);

/*
 * The `args` file of one plan, parsed once for all of its sites.
 *
 * A glob or an inlined function gives many sites, and they need not have the same variables. A name
 * is a mistake only if no site has it, which cannot be said until the last site is bound. So
 * binding notes here what each site had, and bind_finish draws the conclusion.
 */
#pragma once

#include "resolver/value/args/arg_spec.h"

#define ARGS_MAX_BYTES 8192
#define ARGS_MAX_SPECS 100

/* Some bits of an operand as it was at a call's entry. Without one, `offset` says which word. */
struct saved_bits {
	const struct arg_spec *operand;
	uint64_t offset;
	unsigned size;
};

struct args {
	GPtrArray *specs; /* struct arg_spec, of this side of a span only; the hidden ones last */
	bool wants_defaults;
	char *text; /* the words of both sides, as the file shows them */
	enum span_side side;
	GPtrArray
		*start_names; /* char: at an end, the names that were given to the start's fields */

	bool has_out;  /* some word is read at the end of a call, through its entry */
	GArray *saved; /* struct saved_bits: what the ends so far need for that */

	bool saw_types;
	const char *dwarf_problem; /* of the first site that had one */
	bool saw_call;		   /* the return of a `call` */
	bool saw_void;		   /* such a return without a result */
	GPtrArray *names;	   /* char: some of the variables that sites did have */
	char *defaults; /* the default fields, as text that means the same at all sites so far */

	/* For btf_scope.c, so that a glob does not search all of BTF for each site. */
	GHashTable *functions; /* struct btf -> name -> id */
	unsigned function_searches;
};

struct args *args_parse(const struct wanted_fields *wanted, GError **error);

/* For the point `call`. word_parse.h says what `out_members` are. */
struct args *args_parse_of_call(const struct wanted_fields *wanted, GHashTable *out_members,
				GError **error);
void args_free(struct args *args);
DEFINE_OWNED(args, args_free)

/* What goes in front of the name of a field that was given none. */
static inline const char *args_prefix(const struct args *args)
{
	return args && args->side == SPAN_START ? START_PREFIX : "";
}

/* Records what one site has, for the refusal of a name that none has and for `plan->args`. */
void args_saw_name(struct args *args, const char *variable);
void args_saw_defaults(struct args *args, const GPtrArray *variables, const char *otherwise);

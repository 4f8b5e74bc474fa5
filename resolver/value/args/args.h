/* The `args` language, parsed; and what binding has learnt about it so far. */
#pragma once

#include "resolver/value/args/arg_spec.h"

#define ARGS_MAX_BYTES 8192
#define ARGS_MAX_SPECS 100

struct args {
	GPtrArray *specs; /* struct item; none for the default fields */

	bool saw_types;
	const char *dwarf_problem; /* of the first site that had one */
	bool saw_call;
	bool saw_void;
	GPtrArray *names; /* char: some of the variables that sites did have */
	char *defaults;	  /* the default fields, as text that means the same at all sites so far */
	GHashTable *functions; /* struct btf -> name -> id, so that a glob searches each once */
	unsigned function_searches;
};

/* NULL or blank text gives the point's default fields. */
struct args *args_parse(const char *text, GError **error);
void args_free(struct args *args);
DEFINE_OWNED(args, args_free)

/* Records what one site has, for the refusal of a name that none has and for `plan->args`. */
void args_saw_name(struct args *args, const char *variable);
void args_saw_defaults(struct args *args, const GPtrArray *variables, const char *otherwise);
